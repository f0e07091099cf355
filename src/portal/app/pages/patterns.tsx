import { printable } from "../../../report/printable.ts";
import type { PatternView } from "../../../service/views.ts";
import { withQuery } from "../core/router.ts";
import { PageHeader, TableCard } from "../ui/layout.tsx";
import { Paged } from "../ui/paged.tsx";
import { Empty } from "../ui/states.tsx";
import { Time } from "../ui/text.tsx";
import type { View } from "../ui/view.ts";

const COLUMNS = ["Kind of fault", "Clusters", "Unresolved", "Resolved", "Last seen"];

function table(patterns: readonly PatternView[]): View {
  const most = Math.max(...patterns.map(({ clusters }) => clusters));
  const rows = patterns.map(({ signature, title, clusters, unresolved, resolved, lastSeenAt }) => [
    <div>
      <a class="title" href={withQuery("/issues", { signature, status: "all" })}>
        {printable(title)}
      </a>
      <p class="mono muted">{signature}</p>
    </div>,
    <div class="progress">
      <strong>{clusters}</strong>
      <progress aria-label="Against the commonest" max={most} value={clusters} />
    </div>,
    String(unresolved),
    String(resolved),
    <Time at={lastSeenAt} />,
  ]);

  return <TableCard label="Patterns" columns={COLUMNS} rows={rows} />;
}

export function PatternsPage(): View {
  const empty = (
    <Empty icon="chart" title="No patterns yet">
      <p>They appear as uploads show faults.</p>
    </Empty>
  );
  return (
    <div class="stack">
      <PageHeader title="Patterns">Kinds of fault, by the number of clusters affected.</PageHeader>
      <Paged path="/v1/patterns" empty={empty} show={table} />
    </div>
  );
}
