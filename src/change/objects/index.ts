import type { Config } from "../../model/facts/config.ts";
import type { Fact } from "../../model/facts/fact.ts";
import type { Pod } from "../../model/facts/kube.ts";
import { type Located, stated } from "../../model/facts/source.ts";
import { workloadOf } from "../../model/query/workloads.ts";
import { follow } from "../follow/index.ts";
import { livePodsOf, replacePods, runsNetwork } from "../follow/pods.ts";
import { applyConfig, restart } from "../settings.ts";
import type { Simulation } from "../simulation.ts";
import type { ChangeOf, Effect } from "../types.ts";
import { applyObjects } from "./apply.ts";
import { documentOf } from "./documents.ts";
import { patched } from "./merge-patch.ts";
import { type ObjectFact, titleOf } from "./names.ts";
import {
  effectOf,
  patchedData,
  patchObject,
  readData,
  readDocument,
  relabelled,
  variablesPatch,
} from "./patch.ts";
import { findTargets } from "./targets.ts";

type Aimed = ChangeOf<"delete" | "patch" | "label" | "set-env" | "scale" | "rollout-restart">;

const PROXY_NAME = /^kube-proxy(-|$)/;

function configsIn(facts: readonly Fact[]): Config[] {
  return facts.filter((fact) => fact.kind === "config");
}

/** Makes a change that goes through the apiserver, and all that follows from it. */
export function changeObjects(simulation: Simulation, change: Aimed | ChangeOf<"apply">): void {
  if (change.type === "apply") {
    const said = simulation.unchanged.length;
    follow(simulation, applyObjects(simulation, change.facts));
    const made = simulation.effects.length;
    for (const config of configsIn(change.facts)) applyConfig(simulation, config);
    // The object that holds changed settings compares as equal, but is not as before.
    if (simulation.effects.length > made) simulation.unchanged.splice(said);
    return;
  }
  if (restartsProxy(simulation, change)) return;

  const remarks = () => simulation.notModelled.length + simulation.refused.length;
  const before = remarks();
  const targets = findTargets(simulation, change.target, change.at);
  const effects = targets.flatMap((live) => effectsOn(simulation, live, change));
  follow(simulation, effects);

  const configs = targets.flatMap((live) => configsSetBy(live, change));
  for (const config of configs)
    applyConfig(
      simulation,
      config,
      change.type === "patch" && config.whole && config.component === "kube-proxy",
    );
  if (effects.length + configs.length === 0 && remarks() === before)
    simulation.changesNothing(change.at, `${targets.map(titleOf).join(", ")} stays as it is.`);
}

/** kube-proxy's own objects need not have been captured. */
function restartsProxy(simulation: Simulation, { type, target, at }: Aimed): boolean {
  const isProxy = PROXY_NAME.test(target.name ?? new Map(target.labels).get("k8s-app") ?? "");
  const deletesPods = type === "delete" && /^po(ds?)?$/i.test(target.type);
  if (!isProxy || !(deletesPods || type === "rollout-restart")) return false;

  const pod =
    deletesPods && target.name ? simulation.snapshot.pod(target.namespace, target.name) : undefined;
  const node = pod?.node?.value ?? target.node;
  if (deletesPods && target.name && !node) return false;
  restart(simulation, { at, component: "kube-proxy", nodes: node ? [node] : undefined });
  return true;
}

function effectsOn(simulation: Simulation, live: ObjectFact, change: Aimed): Effect[] {
  const { at } = change;
  if (change.type === "patch") return effectOf(at, live, patchObject(simulation, live, change));
  if (change.type === "label") return effectOf(at, live, relabelled(simulation, live, change));
  if (change.type === "delete") return deletion(simulation, live, at);

  const cannot = (text: string): [] => {
    simulation.cannotModel(at, text);
    return [];
  };
  if (live.kind !== "workload") return cannot(`${titleOf(live)} is not a workload.`);
  if (change.type === "rollout-restart")
    return restarted(simulation, at, livePodsOf(simulation.snapshot, live));
  if (change.type === "scale") {
    if (["DaemonSet", "CronJob", "Pod"].includes(live.type))
      return cannot(`A ${live.type} cannot be scaled.`);
    const { source, line } = at;
    return effectOf(at, live, { ...live, source, line, replicas: stated(at, change.replicas) });
  }
  if (!live.template?.containers?.some(({ name }) => name === (change.container ?? name)))
    return cannot(`The input does not show that container of ${titleOf(live)}.`);
  return effectOf(at, live, patchObject(simulation, live, variablesPatch(live, change)));
}

function deletion(simulation: Simulation, live: ObjectFact, at: Located): Effect[] {
  const { snapshot } = simulation;
  if (live.kind === "pod") {
    const owner = live.owner ?? workloadOf(snapshot, live);
    if (owner && owner.type !== "Pod") return restarted(simulation, at, [live]);
  }
  if (live.kind === "node") {
    simulation.cannotModel(at, "What follows from deleting a Node is not modelled.");
    return [];
  }
  if (live.kind !== "namespace") return [{ at, before: live }];

  const kinds = [
    "service",
    "workload",
    "pod",
    "network-policy",
    "traffic-route",
    "gateway",
  ] as const;
  const objects = kinds.flatMap((kind) => snapshot.facts(kind));
  const within = objects.filter(({ namespace }) => namespace === live.name);
  return [live, ...within].map((before) => ({ at, before }));
}

function restarted(simulation: Simulation, at: Located, pods: readonly Pod[]): Effect[] {
  const agent = pods.find(runsNetwork);
  if (!agent)
    return pods.flatMap((pod) =>
      replacePods(simulation, at, [pod], workloadOf(simulation.snapshot, pod)),
    );
  const nodes = pods.flatMap(({ node }) => node?.value ?? []);
  const text = `What ${titleOf(agent)} does on its node as it starts is not modelled.`;
  simulation.cannotModel(at, text, { nodes });
  return [];
}

/** The settings of a component that a patch of its ConfigMap, or a variable, makes. */
function configsSetBy(live: ObjectFact, change: Aimed): Config[] {
  if (change.type === "patch" && live.kind === "config-map") {
    const data = patchedData(change);
    return data ? configsIn(readData(live.name, data, change.at)) : [];
  }
  if (change.type !== "set-env" || live.kind !== "workload") return [];

  const containers = live.template?.containers?.map((each) => ({ ...each, settings: [] }));
  const bare = live.template && { ...live, template: { ...live.template, containers } };
  const document = bare && documentOf(bare);
  const result = document && patched(document, "strategic", variablesPatch(live, change).patch);
  if (typeof result !== "object") return [];
  return configsIn(readDocument(result, change.at)).filter(({ settings }) => settings.size > 0);
}
