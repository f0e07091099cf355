import type { MapConnection } from "../../../analysis/report.ts";
import { printable } from "../../../report/printable.ts";
import { questionHref } from "../ask/addresses.ts";
import { Mark } from "../ui/badges.tsx";
import { List } from "../ui/paged.tsx";
import type { View } from "../ui/view.ts";
import { worstFirst } from "./view.ts";

export const LOOKS = {
  broken: { tone: "bad", icon: "cross", word: "broken" },
  denied: { tone: "error", icon: "minus", word: "blocked by policy" },
  unknown: { tone: "plain", icon: "question", word: "undecided" },
  works: { tone: "good", icon: "check", word: "working" },
} as const;

export function describeConnection({ request, status }: MapConnection): string {
  return printable(`${request.from} to ${request.to}: ${LOOKS[status].word}`);
}

interface Props {
  readonly bundle: string;
  readonly state: number;
  readonly connections: readonly MapConnection[];
}

export function ConnectionList({ bundle, state, connections }: Props): View {
  const row = (connection: MapConnection): View => (
    <li>
      <Mark {...LOOKS[connection.status]} />
      <div class="grow">
        <a href={questionHref(bundle, connection.request, state)}>
          {describeConnection(connection)}
        </a>
        {connection.status !== "works" && <p class="muted">{printable(connection.summary)}</p>}
      </div>
    </li>
  );
  return <List items={worstFirst(connections)} most={10} row={row} />;
}
