import { printable } from "../../../report/printable.ts";
import type { EventView } from "../../../service/views.ts";
import type { EventKind } from "../../../store/vocabulary.ts";
import { Mark, type Tone } from "../ui/badges.tsx";
import type { IconName } from "../ui/icon.tsx";
import { Paged } from "../ui/paged.tsx";
import { Time } from "../ui/text.tsx";
import type { View } from "../ui/view.ts";

const LOOKS: Record<EventKind, readonly [label: string, icon: IconName, tone: Tone]> = {
  uploaded: ["Uploaded", "upload", "plain"],
  opened: ["Opened", "alert", "error"],
  seen: ["Seen again", "clock", "plain"],
  regressed: ["Regressed", "again", "bad"],
  gone: ["Gone in a later capture", "check", "good"],
  relieved: ["Relieved, will return", "alert", "warn"],
  withdrawn: ["Withdrawn", "minus", "plain"],
  moved: ["Moved", "node", "plain"],
  resolved: ["Resolved", "check", "good"],
  ignored: ["Ignored", "minus", "plain"],
  wrong: ["Closed as a wrong diagnosis", "cross", "plain"],
  reopened: ["Reopened", "again", "accent"],
  assigned: ["Assignee changed", "user", "plain"],
  linked: ["Ticket changed", "file", "plain"],
  note: ["Note", "note", "accent"],
};

/** An issue's history, or a cluster's timeline, which names the issue of each event. */
export function Events({ path, namesIssues }: { path: string; namesIssues?: boolean }): View {
  const list = (events: readonly EventView[]): View => (
    <ol class="timeline">
      {events.map((event) => (
        <EventItem {...event} issue={namesIssues ? event.issue : null} />
      ))}
    </ol>
  );
  return <Paged path={path} empty={<p class="muted">Nothing has happened yet.</p>} show={list} />;
}

function EventItem({ kind, actor, at, text, issue, bundle }: EventView): View {
  const [label, icon, tone] = LOOKS[kind];
  return (
    <li class="event">
      <Mark tone={tone} icon={icon} />
      <div class="grow">
        <div class="meta">
          <strong>{label}</strong>
          {actor && <span>by {actor}</span>}
          <Time at={at} />
          {bundle && <a href={`/bundles/${bundle}`}>Report</a>}
        </div>
        {issue && (
          <a href={`/issues/${issue.id}`}>
            #{issue.id} {printable(issue.title)}
          </a>
        )}
        {text && text !== issue?.title && <p class="written">{text}</p>}
      </div>
    </li>
  );
}
