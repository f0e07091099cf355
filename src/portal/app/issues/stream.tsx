import { useEffect, useRef, useState } from "hono/jsx/dom";
import { count } from "../../../base/words.ts";
import { printable } from "../../../report/printable.ts";
import type { IssueView } from "../../../service/views.ts";
import { MOST_COUNTED } from "../../../store/vocabulary.ts";
import { capitalised } from "../core/format.ts";
import { Badge, TermBadge, TONES } from "../ui/badges.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { ClusterLink, Time } from "../ui/text.tsx";
import type { View } from "../ui/view.ts";
import { AssignDialog, CloseDialog, IssueActions } from "./actions.tsx";
import { useShortcuts } from "./shortcuts.ts";

const KEYS = [
  ["j", "next"],
  ["k", "previous"],
  ["Enter", "open"],
  ["x", "select"],
  ["r", "resolve"],
  ["i", "ignore"],
  ["a", "assign"],
  ["/", "search"],
] as const;

function describeTotal(total: number): string {
  return total > MOST_COUNTED ? `Over ${MOST_COUNTED} issues` : count(total, "issue");
}

/** The issue that was opened from the list, where the keyboard goes on when the user is back. */
let lastOpened: string | undefined;

type Props = { issues: readonly IssueView[]; total?: number };

export function IssueStream({ issues, total = issues.length }: Props): View {
  const [ticked, setTicked] = useState<readonly string[]>([]);
  const list = useRef<HTMLUListElement>(null);
  const selected = issues.filter(({ id }) => ticked.includes(id));
  const ids = selected.map(({ id }) => id);
  const isAllSelected = ids.length === issues.length;

  const clear = (): void => setTicked([]);
  const toggle = (id: string): void =>
    setTicked(ids.includes(id) ? ids.filter((other) => other !== id) : [...ids, id]);

  // The current row is simply the one that holds the focus.
  const rows = (): Element[] => [...(list.current?.children ?? [])];
  const current = (): number => rows().findIndex((row) => row.contains(document.activeElement));
  const move = (by: number): void =>
    rows()[Math.max(0, current() + by)]?.querySelector("a")?.focus();

  // A row that is resolved leaves the list and takes the focus along, so its successor gets it.
  const place = useRef(issues.findIndex(({ id }) => id === lastOpened));
  useEffect(() => {
    const index = Math.min(place.current ?? -1, issues.length - 1);
    const isLost = document.activeElement?.matches("body, main");
    if (isLost) rows()[index]?.querySelector("a")?.focus();
    lastOpened = undefined;
  }, [issues]);

  function keepPlace(): void {
    place.current = current();
  }

  function act(
    dialog: (target: { issues: readonly IssueView[]; onChanged(): void }) => View,
  ): void {
    const focused = issues[current()];
    const targets = ids.length === 0 && focused ? [focused] : selected;
    if (targets.length > 0) openDialog(dialog({ issues: targets, onChanged: clear }));
  }

  useShortcuts({
    j: () => move(1),
    k: () => move(-1),
    x: () => toggle(issues[current()]?.id ?? ""),
    r: () => act((target) => <CloseDialog {...target} status="resolved" />),
    i: () => act((target) => <CloseDialog {...target} status="ignored" />),
    a: () => act((target) => <AssignDialog {...target} />),
    Escape: clear,
  });

  return (
    <div class="stack">
      <div class="card stream">
        <div class="stream-head">
          <input
            type="checkbox"
            aria-label="Select all"
            checked={isAllSelected}
            onChange={() => setTicked(isAllSelected ? [] : issues.map(({ id }) => id))}
          />
          {ids.length > 0 ? (
            <div key="bulk" class="actions bulk">
              <strong>{ids.length} selected</strong>
              <IssueActions issues={selected} onChanged={clear} />
            </div>
          ) : (
            [describeTotal(total), "Last seen", "First seen", "Uploads", "Assignee"].map((name) => (
              <span>{name}</span>
            ))
          )}
        </div>
        <ul ref={list} aria-label="Issues" onFocusIn={keepPlace}>
          {issues.map((issue) => (
            <Row
              key={issue.id}
              issue={issue}
              isSelected={ids.includes(issue.id)}
              onToggle={() => toggle(issue.id)}
            />
          ))}
        </ul>
      </div>
      <p class="meta keys">
        {KEYS.map(([key, meaning]) => (
          <span>
            <kbd>{key}</kbd> {meaning}
          </span>
        ))}
      </p>
    </div>
  );
}

interface RowProps {
  readonly issue: IssueView;
  readonly isSelected: boolean;
  onToggle(): void;
}

function Row({ issue, isSelected, onToggle }: RowProps): View {
  const { id, severity, status, fate, assignee } = issue;
  return (
    <li class={isSelected ? "selected" : undefined}>
      <input
        type="checkbox"
        aria-label={`Select issue ${id}`}
        checked={isSelected}
        onChange={onToggle}
      />
      <div class="stream-issue">
        <a
          class="title"
          href={`/issues/${id}`}
          onClick={() => {
            lastOpened = id;
          }}
        >
          {printable(issue.title)}
        </a>
        <p class="excerpt">{printable(issue.summary)}</p>
        <div class="meta">
          <span class={`severity ${TONES[severity]}`}>{capitalised(severity)}</span>
          {status !== "open" && <TermBadge term={status} />}
          {fate && (
            <Badge tone={fate.fate === "gone" ? "good" : "warn"}>
              {capitalised(fate.fate)} in a later capture
            </Badge>
          )}
          <span>#{id}</span>
          <ClusterLink cluster={issue.cluster} />
          {issue.rule && <span class="mono">{issue.rule}</span>}
        </div>
      </div>
      <span>
        <span class="unseen">Last seen </span>
        <Time at={issue.lastSeenAt} />
      </span>
      <span class="muted">
        <span class="unseen">First seen </span>
        <Time at={issue.firstSeenAt} />
      </span>
      <span class="strong">
        <span class="unseen">Uploads </span>
        {issue.occurrences}
      </span>
      <span class={assignee ? undefined : "muted"}>{assignee ?? "Unassigned"}</span>
    </li>
  );
}
