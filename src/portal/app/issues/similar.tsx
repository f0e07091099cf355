import { printable } from "../../../report/printable.ts";
import type { IssueView } from "../../../service/views.ts";
import { clusterName } from "../core/format.ts";
import { TermBadge } from "../ui/badges.tsx";
import { List } from "../ui/paged.tsx";
import { Time } from "../ui/text.tsx";
import type { View } from "../ui/view.ts";

/** Other clusters' issues, with what was done about them. */
export function SimilarIssues({ issues }: { issues: readonly IssueView[] }): View {
  const row = ({ id, cluster, status, resolution, closedAt, lastSeenAt }: IssueView): View => (
    <li>
      <div class="meta">
        <a href={`/issues/${id}`}>
          Issue {id} on {clusterName(cluster)}
        </a>
        <TermBadge term={status} />
        <Time at={closedAt ?? lastSeenAt} />
      </div>
      {resolution && (
        <blockquote>
          {status === "regressed" && <strong>Did not last: </strong>}
          {status === "open" && <strong>Before it was reopened: </strong>}
          {resolution}
        </blockquote>
      )}
    </li>
  );
  return <List class="similar" label="Similar issues" items={issues} most={3} row={row} />;
}

export function IssueLine({ issue }: { issue: IssueView }): View {
  return (
    <div class="issue-line">
      <TermBadge term={issue.severity} />
      <a class="title grow" href={`/issues/${issue.id}`}>
        {printable(issue.title)}
      </a>
      <TermBadge term={issue.status} />
    </div>
  );
}
