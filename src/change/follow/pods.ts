import type { Pod, Workload } from "../../model/facts/kube.ts";
import { knownFields } from "../../model/facts/merge.ts";
import { type Located, stated } from "../../model/facts/source.ts";
import { CONTROLLER_LABEL } from "../../model/policy/index.ts";
import { servesNetwork, workloadName } from "../../model/query/pod-names.ts";
import { hasFinished } from "../../model/query/pods.ts";
import { inSameNamespace } from "../../model/query/selectors.ts";
import { parentOf, podsOf, withTemplate } from "../../model/query/workloads.ts";
import type { Snapshot } from "../../model/snapshot/snapshot.ts";
import { showsAll, titleOf } from "../objects/names.ts";
import type { Simulation } from "../simulation.ts";
import { simulatedAt } from "../sources.ts";
import type { Effect } from "../types.ts";
import { sameValue } from "../values.ts";

// What a workload's controller does to its pods.

/** A pod in these states fails for reasons that a port, a probe or an address does not change. */
const STUCK = /Pending|Image|ContainerCreating|ContainerConfig|OOMKilled|Evicted|Unknown/;
/** Replicas fare alike, so more would only cost time. */
const MOST_NEW_PODS = 20;

export function livePodsOf(snapshot: Snapshot, workload: Workload): Pod[] {
  const isShown = snapshot.facts("workload").includes(workload);
  const isNamesake = (pod: Pod) =>
    workloadName(pod) === workload.name && inSameNamespace(pod, workload);
  const pods = isShown ? podsOf(snapshot, workload) : snapshot.facts("pod").filter(isNamesake);
  return pods.filter((pod) => !hasFinished(pod));
}

/** What follows from a workload being made, changed or deleted. Call it before that is recorded. */
export function followWorkload(
  simulation: Simulation,
  at: Located,
  before: Workload | undefined,
  after: Workload | undefined,
): Effect[] {
  const { snapshot } = simulation;
  const workload = before ?? after;
  if (!workload) return [];
  const pods = livePodsOf(snapshot, workload);
  const children = snapshot.facts("workload").filter((each) => {
    return each.name.startsWith(workload.name) && parentOf(snapshot, each) === workload;
  });
  const removed = (facts: readonly (Pod | Workload)[]) =>
    facts.map((fact) => ({ at, before: fact }));
  if (pods.some(runsNetwork))
    simulation.cannotModel(
      at,
      `What ${titleOf(workload)} then does on the nodes is not modelled.`,
      {},
    );
  if (!after) return removed([...pods, ...children]);
  if (after.isManifest || after.type === "CronJob" || parentOf(snapshot, after)) return [];

  const effects = reconcile(simulation, at, pods, before, after);
  return effects.length > 0 ? [...removed(children), ...effects] : [];
}

function reconcile(
  simulation: Simulation,
  at: Located,
  pods: readonly Pod[],
  before: Workload | undefined,
  after: Workload,
): Effect[] {
  const old = before?.template;
  const isRolledOut = old && !sameValue(old, after.template, !showsAll(old));
  const isScaled = !sameValue(before?.replicas, after.replicas) || (!before && pods.length === 0);
  if (!isRolledOut && !isScaled) return [];

  const wanted = isScaled ? (after.replicas?.value ?? 1) : pods.length;
  // A controller removes the pods that are not ready first.
  const readyFirst = pods.toSorted((a, b) => Number(b.ready === true) - Number(a.ready === true));
  const kept = readyFirst.slice(0, wanted);
  const replaced = isRolledOut ? replacePods(simulation, at, kept, after) : [];
  if (isRolledOut && !sameValue(old.nodeSelector, after.template?.nodeSelector))
    simulation.cannotModel(at, `Where the pods of ${titleOf(after)} are placed is not modelled.`);
  if (kept.length > 0 && wanted > kept.length)
    simulation.assume(`The added pods of ${titleOf(after)} fare as its present ones do.`);

  const added = kept.length === 0 ? newPods(simulation, at, after, wanted) : [];
  const ready = kept.filter((pod) => pod.ready !== false).length;
  const isReady = isRolledOut ? replaced.length === kept.length : ready === kept.length;
  const counts = isReady && after.replicas && { current: after.replicas, ready: after.replicas };
  const settled = counts ? [{ at, before, after: { ...after, ...counts, conditions: [] } }] : [];
  const surplus = readyFirst.slice(wanted).map((pod) => ({ at, before: pod }));
  return [...surplus, ...replaced, ...added, ...settled];
}

/** The cluster's DNS is followed as any workload is. */
export function runsNetwork(pod: Pod): boolean {
  return servesNetwork(pod) && !/dns/.test(pod.name);
}

/** New pods in the places of these. One that would fail as before is left as it is. */
export function replacePods(
  simulation: Simulation,
  at: Located,
  pods: readonly Pod[],
  workload?: Workload,
): Effect[] {
  const place = simulatedAt(at);
  return pods.flatMap((old): Effect[] => {
    const name = workload ? titleOf(workload) : `Pod ${old.name}`;
    const shown = withTemplate(simulation.snapshot, old);
    const pod = running(place, workload?.template ? fromTemplate(shown, workload.template) : shown);
    if (old.ready === false) {
      if (STUCK.test(old.status?.value ?? "") || !mayRecover(simulation, shown, pod)) {
        simulation.cannotModel(
          at,
          `The pods of ${name} are not ready, and whether new ones would be is not known.`,
        );
        return [];
      }
      simulation.assume(`The new pods of ${name} become ready, which the old ones were not.`);
    }
    simulation.assume(
      "A new pod starts, and takes the node and the address of the one it replaces.",
    );
    return [{ at, before: old, after: pod }];
  });
}

/** Something has changed that its start or its probes depend on. */
function mayRecover({ effects }: Simulation, old: Pod, pod: Pod): boolean {
  const used = pod.containers?.flatMap(({ configMaps }) => configMaps.map(({ name }) => name));
  const isReconfigured = effects.some(({ after }) => {
    return (
      after?.kind === "config-map" && inSameNamespace(after, pod) && used?.includes(after.name)
    );
  });
  const parts = ["containers", "dnsPolicy", "dnsConfig", "hostNetwork"] as const;
  return isReconfigured || parts.some((part) => !sameValue(old[part], pod[part]));
}

function fromTemplate(old: Pod, template: Pod): Pod {
  const { name, namespace, owner, node, hostIps } = old;
  const ofController = [...(old.labels ?? [])].filter(([key]) => CONTROLLER_LABEL.test(key));
  const isOnHost = template.hostNetwork ?? old.hostNetwork;
  const staysOnNetwork = Boolean(isOnHost) === Boolean(old.hostNetwork);
  // The spec of a described template is only a part of the pod's.
  const spec = showsAll(template) ? template : { ...old, ...knownFields(template) };
  return {
    ...spec,
    ...{ name, namespace, owner, node, hostIps, templateOf: undefined, isManifest: undefined },
    labels: template.labels ? new Map([...ofController, ...template.labels]) : old.labels,
    ips: staysOnNetwork ? old.ips : isOnHost ? hostIps : undefined,
  };
}

function running(place: Located, pod: Pod): Pod {
  const state = { ready: true, unready: undefined, restarts: 0, statuses: undefined };
  return { ...pod, ...place, ...state, status: stated(place, "Running"), conditions: [] };
}

function newPods(
  simulation: Simulation,
  at: Located,
  workload: Workload,
  amount: number,
): Effect[] {
  const { template, type, name } = workload;
  if (amount === 0) return [];
  if (!template) {
    simulation.cannotModel(at, `The input does not show the template of ${titleOf(workload)}.`);
    return [];
  }
  simulation.assume(`The pods of ${titleOf(workload)} start and become ready.`);
  const place = simulatedAt(at);
  return Array.from({ length: Math.min(amount, MOST_NEW_PODS) }, (_, index) => {
    const identity =
      type === "Pod" ? { name } : { name: `${name}-${index}`, owner: { type, name } };
    const pod = { ...template, ...identity, templateOf: undefined, isManifest: undefined };
    return { at, after: running(place, pod) };
  });
}
