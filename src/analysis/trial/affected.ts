import { groupBy, isDefined, uniqueBy } from "../../base/collections.ts";
import type { Effect } from "../../change/index.ts";
import { type Pod, qualifiedName, type Service } from "../../model/facts/kube.ts";
import type { Located } from "../../model/facts/source.ts";
import { selectedBy } from "../../model/policy/index.ts";
import { workloadName } from "../../model/query/pod-names.ts";
import { hasFinished } from "../../model/query/pods.ts";
import { fitsSelector, inSameNamespace } from "../../model/query/selectors.ts";
import { distinctPods, workloadOf } from "../../model/query/workloads.ts";
import { derived, derivedFrom, type Snapshot } from "../../model/snapshot/snapshot.ts";

/** `namespace/name` of a pod's workload, which is the same before and after a change. */
export function workloadKey(snapshot: Snapshot, pod: Pod): string {
  const name = workloadOf(snapshot, pod)?.name ?? (pod.templateOf ? pod.name : workloadName(pod));
  return qualifiedName({ namespace: pod.namespace, name });
}

export const podsByKey = derivedFrom(["pod", "workload"], (snapshot): ReadonlyMap<string, Pod> => {
  const pods = distinctPods(snapshot).filter((pod) => !hasFinished(pod));
  return new Map(pods.map((pod) => [workloadKey(snapshot, pod), pod]));
});

/** What a change can bear on, each with the line of the change. Only these are judged again. */
export interface Affected {
  readonly services: ReadonlyMap<string, { readonly service: Service; readonly at: Located }>;
  /** The workloads that changed, or that a changed policy selects. */
  readonly workloads: ReadonlyMap<string, Located>;
}

export function affectedBy(
  before: Snapshot,
  after: Snapshot,
  effects: readonly Effect[],
): Affected {
  const sides = effects.flatMap(({ at, before: was, after: is }) => [
    ...(was ? [{ at, fact: was, snapshot: before }] : []),
    ...(is ? [{ at, fact: is, snapshot: after }] : []),
  ]);

  const services = sides.flatMap(({ at, fact, snapshot }) => {
    const found = (service: Service | undefined) => (service ? [{ service, at }] : []);
    if (fact.kind === "service") return found(fact);
    if (fact.kind === "endpoints") return found(snapshot.service(fact.namespace, fact.name));
    const template = fact.kind === "workload" ? fact.template : undefined;
    return template ? servicesSelecting(snapshot, template).flatMap(found) : [];
  });

  const workloads = sides.flatMap(({ at, fact, snapshot }) => {
    const all = (holds: (pod: Pod) => unknown) =>
      [...podsByKey(snapshot)].filter(([, pod]) => holds(pod)).map(([key]) => key);
    const keys = (): string[] => {
      if (fact.kind === "workload") return [qualifiedName(fact)];
      if (fact.kind === "pod") return [workloadKey(snapshot, fact)];
      if (fact.kind === "namespace") return all(({ namespace }) => namespace === fact.name);
      if (fact.kind === "network-policy") return all(selectedBy(snapshot, fact));
      if (fact.kind === "network-set" || fact.kind === "policy-tier") return all(() => true);
      if (fact.kind !== "config-map") return [];
      const uses = (pod: Pod) =>
        pod.containers?.some(({ configMaps }) => configMaps.some(({ name }) => name === fact.name));
      return all((pod) => inSameNamespace(pod, fact) && uses(pod));
    };
    return keys().map((key) => [key, at] as const);
  });

  const firsts = uniqueBy(services, ({ service }) => qualifiedName(service));
  return {
    services: new Map(firsts.map((each) => [qualifiedName(each.service), each])),
    workloads: new Map(uniqueBy(workloads, ([key]) => key)),
  };
}

const servicesByNamespace = derived((services: readonly Service[]) =>
  groupBy(services, ({ namespace }) => namespace),
);

export function servicesSelecting(snapshot: Snapshot, pod: Pod): Service[] {
  const all = snapshot.facts("service");
  const groups = [pod.namespace, undefined].map((each) => servicesByNamespace(all).get(each));
  const beside = pod.namespace === undefined ? all : groups.filter(isDefined).flat();
  return beside.filter((service) => service.selector?.value.size && fitsSelector(pod, service));
}
