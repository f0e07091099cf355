import type { ClusterMap } from "../../../analysis/report.ts";
import { unique } from "../../../base/collections.ts";
import { count } from "../../../base/words.ts";
import { printable } from "../../../report/printable.ts";
import { StateSelect, useChosenState } from "../ask/states.tsx";
import type { ReportProps } from "../bundle/diagnosis.tsx";
import { type Loaded, useLoad } from "../core/load.ts";
import { hereWith, navigate, useParameter } from "../core/router.ts";
import { Mark } from "../ui/badges.tsx";
import { plainOptions, Select } from "../ui/form.tsx";
import { Card } from "../ui/layout.tsx";
import { Capped } from "../ui/paged.tsx";
import { Await, Empty } from "../ui/states.tsx";
import type { View } from "../ui/view.ts";
import { ConnectionList, LOOKS } from "./connections.tsx";
import { BoxLink, MapPicture } from "./picture.tsx";
import { type Box, isTrouble, viewOf, WORST_FIRST } from "./view.ts";

const SHOWN = [
  ["trouble", "What fails"],
  ["all", "Everything"],
] as const;

export function useMap(bundle: string, state: number): Loaded<ClusterMap> {
  return useLoad(`/v1/bundles/${bundle}/map?state=${state}`);
}

export function MapTab({ report }: ReportProps): View {
  const loaded = useMap(report.id, useChosenState(report));
  return <Await loaded={loaded} show={(map) => <Explorer report={report} map={map} />} />;
}

function Explorer({ report, map }: ReportProps & { map: ClusterMap }): View {
  const { id } = report;
  const { state, places, connections, moreConnections } = map;
  const show = useParameter("show") ?? (connections.some(isTrouble) ? "trouble" : "all");
  const namespace = useParameter("namespace");
  const around = useParameter("around");
  // Only this page needs the layout library.
  const library = useLoad("layout", () => import("./layout.ts"));

  const view = viewOf(map, { troubleOnly: show === "trouble", namespace, around });
  const namespaces = unique(places.flatMap((place) => place.namespace ?? [])).toSorted();
  const workloads = places.filter(({ kind }) => kind === "workload").length;
  const title = `${count(workloads, "workload")}, ${count(connections.length, "connection")}`;
  const picture = ({ layOut }: NonNullable<typeof library.data>): View => (
    <MapPicture
      bundle={id}
      state={state}
      layout={layOut(view, innerWidth < 760 ? "narrow" : "wide")}
    />
  );

  return (
    <div class="stack">
      <Card title={title} action={<Legend connections={connections} />}>
        <div class="map-bar">
          <Select
            label="Show"
            name="show"
            value={show}
            options={SHOWN}
            onChange={(value) => navigate(hereWith({ show: value }))}
          />
          <Select
            label="Namespace"
            name="namespace"
            value={namespace ?? ""}
            options={[["", "All"], ...plainOptions(namespaces)]}
            onChange={(value) => navigate(hereWith({ namespace: value, around: null }))}
          />
          <StateSelect
            report={report}
            value={state}
            onChange={(value) => navigate(hereWith({ state: value }))}
          />
        </div>
        {around && (
          <p key="around">
            Around {printable(around)}.{" "}
            <a href={hereWith({ around: null, show: null })}>Show the rest</a>
          </p>
        )}
        {view.boxes.length > 0 && <Await key="picture" loaded={library} show={picture} />}
        {view.others.length > 0 && <Others key="others" boxes={view.others} />}
        {view.boxes.length + view.others.length === 0 && (
          <Empty
            key="empty"
            icon="target"
            title={workloads > 0 ? "None of these connections fails" : "No workloads"}
          >
            {workloads === 0 && <p>Add the output of kubectl get pods,svc,netpol -A -o yaml.</p>}
          </Empty>
        )}
        <p key="note" class="muted">
          {view.undrawnLines > 0 &&
            `${count(view.undrawnLines, "more line")} did not fit. Choose a box to see its own. `}
          {moreConnections > 0 && `${count(moreConnections, "more connection")} went unjudged. `}
          Lines are the connections that settings and routes ask for. DNS and the paths between
          nodes have one where they fail, and are all under{" "}
          <a href={`/bundles/${id}/reachability`}>Reachability</a>.
        </p>
      </Card>
      {view.connections.length > 0 && (
        <Card key="list" title="Connections, worst first">
          <ConnectionList bundle={id} state={state} connections={view.connections} />
        </Card>
      )}
    </div>
  );
}

function Others({ boxes }: { boxes: readonly Box[] }): View {
  const grid = (shown: readonly Box[]): View => (
    <div class="map-others">
      {shown.map((box) => (
        <BoxLink box={box} />
      ))}
    </div>
  );
  return <Capped items={boxes} most={20} show={grid} />;
}

function Legend({ connections }: Pick<ClusterMap, "connections">): View {
  return (
    <div class="meta">
      {WORST_FIRST.map((status) => (
        <span class="actions">
          <Mark {...LOOKS[status]} />
          {connections.filter((each) => each.status === status).length} {LOOKS[status].word}
        </span>
      ))}
    </div>
  );
}
