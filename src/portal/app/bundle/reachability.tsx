import type { PathSummary } from "../../../analysis/report.ts";
import { describeReachability } from "../../../report/coverage.ts";
import { printable } from "../../../report/printable.ts";
import { describePath } from "../../../report/wording.ts";
import { capitalised } from "../core/format.ts";
import { hereWith, useParameter } from "../core/router.ts";
import { traceHref } from "../trace/trace.tsx";
import { Mark } from "../ui/badges.tsx";
import { Card } from "../ui/layout.tsx";
import { List } from "../ui/paged.tsx";
import { Empty } from "../ui/states.tsx";
import type { View } from "../ui/view.ts";
import type { ReportProps } from "./diagnosis.tsx";
import { columnOf, ReachabilityGrid, rowOf, STATUS_LOOKS, WORST_FIRST } from "./grid.tsx";

export function ReachabilityTab({ report }: ReportProps): View {
  const { id, reachability } = report;
  const row = useParameter("row");
  const column = useParameter("column");

  if (reachability.paths.length === 0) {
    return (
      <Empty icon="target" title="No paths could be traced">
        <p>{printable(reachability.covered)}</p>
        <a href={`/bundles/${id}/files`}>See what is missing</a>
      </Empty>
    );
  }

  const isNarrowed = row !== undefined && column !== undefined;
  const listed = reachability.paths
    .filter((path) => !isNarrowed || (rowOf(path) === row && columnOf(path) === column))
    .toSorted((a, b) => WORST_FIRST.indexOf(a.status) - WORST_FIRST.indexOf(b.status));
  const showAll = <a href={hereWith({ row: null, column: null })}>Show all</a>;

  return (
    <div class="stack">
      <Card title={describeReachability(reachability)}>
        <ReachabilityGrid bundle={id} paths={reachability.paths} />
        <div class="meta">
          {WORST_FIRST.map((status) => (
            <span class="actions">
              <Mark {...STATUS_LOOKS[status]} />
              {capitalised(STATUS_LOOKS[status].word)}
            </span>
          ))}
        </div>
        <small>{printable(reachability.covered)}</small>
      </Card>
      <Card
        title={isNarrowed ? printable(`From ${row} to ${column}`) : "Paths, worst first"}
        action={isNarrowed && showAll}
      >
        <PathList bundle={id} paths={listed} state={reachability.state} />
      </Card>
    </div>
  );
}

interface PathListProps {
  readonly bundle: string;
  readonly paths: readonly PathSummary[];
  readonly state?: number;
  /** They were closed on purpose, so that their delivery is no good news. */
  readonly areOpened?: boolean;
}

export function PathList({ bundle, paths, state, areOpened }: PathListProps): View {
  const row = (path: PathSummary): View => (
    <li>
      {areOpened ? <Mark tone="warn" icon="alert" /> : <Mark {...STATUS_LOOKS[path.status]} />}
      <div class="grow">
        <p class="strong">{printable(describePath(path))}</p>
        {path.reason && <p class="muted">{printable(path.reason)}</p>}
      </div>
      <a
        class="button small"
        href={traceHref(bundle, path.request, state)}
        aria-label={`Trace ${path.description}`}
      >
        Trace
      </a>
    </li>
  );
  return <List items={paths} most={20} row={row} />;
}
