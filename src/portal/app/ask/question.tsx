import type { Answer } from "../../../analysis/report.ts";
import type { ReportProps } from "../bundle/diagnosis.tsx";
import { ConnectionList } from "../map/connections.tsx";
import { useMap } from "../map/tab.tsx";
import { isTrouble } from "../map/view.ts";
import { plainOptions } from "../ui/form.tsx";
import { Card } from "../ui/layout.tsx";
import { Posted } from "../ui/states.tsx";
import type { View } from "../ui/view.ts";
import { Checklist } from "./checklist.tsx";
import { EndsForm, useEnds } from "./ends.tsx";

const PROTOCOLS = [["", "The port's"] as const, ...plainOptions(["tcp", "udp", "sctp"])];
const HINTS = {
  from: "deploy:NAMESPACE/NAME, pod:…, node:NAME or external:IP",
  to: "NAME:PORT, a URL, IP:PORT or svc:NAMESPACE/NAME:PORT",
};

export function QuestionTab({ report }: ReportProps): View {
  const { id } = report;
  const ends = useEnds(report);
  const { state } = ends;
  const isAsked = ends.from && ends.to;

  const { places = [], connections = [], servicePorts = [] } = useMap(id, state).data ?? {};
  const workloads = places.filter(({ kind }) => kind === "workload").map((each) => each.id);
  const dialled = connections.map(({ request }) => request.to);
  const known = { from: workloads, to: [...servicePorts, ...dialled, ...workloads] };
  const troubles = connections.filter(isTrouble);
  const show = (answer: Answer) => <Checklist bundle={id} state={state} answer={answer} />;

  return (
    <div class="stack">
      <EndsForm report={report} submit="Ask" hints={HINTS} known={known} protocols={PROTOCOLS} />
      {isAsked && (
        <Posted key="asked" path={`/v1/bundles/${id}/questions`} body={ends} show={show} />
      )}
      {!isAsked && troubles.length > 0 && (
        <Card key="starters" title="Or start from a connection that fails">
          <ConnectionList bundle={id} state={state} connections={troubles} />
        </Card>
      )}
    </div>
  );
}
