import type { QuotedTrace } from "../../../analysis/report.ts";
import { uniqueBy } from "../../../base/collections.ts";
import { EndsForm, useEnds } from "../ask/ends.tsx";
import type { ReportProps } from "../bundle/diagnosis.tsx";
import { PathList } from "../bundle/reachability.tsx";
import { plainOptions } from "../ui/form.tsx";
import { Card } from "../ui/layout.tsx";
import { Failure, Posted } from "../ui/states.tsx";
import type { View } from "../ui/view.ts";
import { TraceResult } from "./trace.tsx";

const PROTOCOLS = plainOptions(["tcp", "udp", "sctp", "icmp"]);
const HINTS = {
  from: "node:NAME, pod:NAMESPACE/NAME or external:IP",
  to: "IP:PORT or svc:NAMESPACE/NAME:PORT",
};
const NEEDS_NODE = new Error('Fill in "Arrives at": the node that the outside client reaches.');

export function TraceTab({ report }: ReportProps): View {
  const { id, reachability } = report;
  const ends = useEnds(report);
  const isAsked = ends.from && ends.to;
  const needsNode = ends.from?.startsWith("external:") && !ends.via;

  const requests = reachability.paths.map(({ request }) => request);
  const known = { from: requests.map(({ from }) => from), to: requests.map(({ to }) => to) };
  const starters = uniqueBy(reachability.paths, (path) => path.class);
  const show = (trace: QuotedTrace) => <TraceResult bundle={id} trace={trace} />;

  return (
    <div class="stack">
      <EndsForm report={report} submit="Trace" hints={HINTS} known={known} protocols={PROTOCOLS} />
      {needsNode && <Failure key="via" error={NEEDS_NODE} />}
      {isAsked && !needsNode && (
        <Posted path={`/v1/bundles/${id}/traces`} body={ends} show={show} />
      )}
      {!isAsked && starters.length > 0 && (
        <Card title="Or start from a path that the cluster depends on">
          <PathList bundle={id} paths={starters} state={reachability.state} />
        </Card>
      )}
    </div>
  );
}
