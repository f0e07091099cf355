import { append, groupBy, uniqueBy } from "../../base/collections.ts";
import type { KubeObject, Pod, Workload, WorkloadType } from "../facts/kube.ts";
import { knownFields } from "../facts/merge.ts";
import { ObjectIndex } from "../snapshot/object-index.ts";
import { derived, derivedFrom, type Snapshot } from "../snapshot/snapshot.ts";
import { workloadName } from "./pod-names.ts";
import {
  apparentPods,
  fitsSelector,
  inSameNamespace,
  type Selecting,
  selectedPods,
} from "./selectors.ts";

const workloadIndex = derived((snapshot: Snapshot) => new ObjectIndex(snapshot.facts("workload")));

export function findWorkload(
  snapshot: Snapshot,
  type: WorkloadType | undefined,
  namespace: string | undefined,
  name: string,
): Workload | undefined {
  const namesakes = workloadIndex(snapshot).find(namespace, name);
  return namesakes.find((workload) => (type ?? workload.type) === workload.type);
}

/** Where no owner is shown, a name tells it: the owner's, a dash and a suffix. */
function ownerByName(
  snapshot: Snapshot,
  object: KubeObject,
  types: readonly string[],
): Workload | undefined {
  const stem = object.name.replace(/-[a-z\d]+$/, "");
  if (stem === object.name) return undefined;
  const namesakes = workloadIndex(snapshot).find(object.namespace, stem);
  return namesakes.find(({ type }) => types.includes(type));
}

const MADE_BY: Readonly<Record<string, WorkloadType>> = {
  ReplicaSet: "Deployment",
  Job: "CronJob",
};

/** The Deployment of a ReplicaSet, or the CronJob of a Job. */
export function parentOf(
  snapshot: Snapshot,
  workload: Pick<Workload, "name" | "namespace" | "owner"> & { readonly type: string },
): Workload | undefined {
  const type = MADE_BY[workload.type];
  const name = workload.owner?.name ?? workload.name.replace(/-[a-z\d]+$/, "");
  return type && findWorkload(snapshot, type, workload.namespace, name);
}

/** The topmost workload that is shown: a pod's Deployment rather than its ReplicaSet. */
export function workloadOf(snapshot: Snapshot, pod: Pod): Workload | undefined {
  if (snapshot.facts("workload").length === 0) return undefined;
  const { name, namespace, owner, templateOf } = pod;
  const direct = templateOf
    ? findWorkload(snapshot, templateOf, namespace, name)
    : directOwner(snapshot, pod);
  if (direct) return parentOf(snapshot, direct) ?? direct;
  if (owner) return parentOf(snapshot, { ...owner, namespace });

  const stem = workloadName(pod) === name ? undefined : name.split("-").slice(0, -2).join("-");
  const namesakes = stem ? workloadIndex(snapshot).find(namespace, stem) : [];
  return namesakes.find(({ type }) => type === "Deployment" || type === "CronJob");
}

function directOwner(snapshot: Snapshot, pod: Pod): Workload | undefined {
  const { name, namespace, owner } = pod;
  if (owner) {
    const namesakes = workloadIndex(snapshot).find(namespace, owner.name);
    return namesakes.find(({ type }) => type === owner.type);
  }
  const types = /-\d{1,4}$/.test(name)
    ? ["StatefulSet"]
    : ["ReplicaSet", "DaemonSet", "Job", "ReplicationController"];
  const isGenerated = workloadName(pod) !== name;
  return (
    findWorkload(snapshot, "Pod", namespace, name) ??
    (isGenerated ? ownerByName(snapshot, pod, types) : undefined)
  );
}

const podsByWorkload = derivedFrom(["pod", "workload"], (snapshot) => {
  return groupBy(snapshot.facts("pod"), (pod) => workloadOf(snapshot, pod));
});

export function podsOf(snapshot: Snapshot, workload: Workload): readonly Pod[] {
  const parent = parentOf(snapshot, workload);
  const pods = podsByWorkload(snapshot).get(parent ?? workload) ?? [];
  return parent ? pods.filter((pod) => directOwner(snapshot, pod) === workload) : pods;
}

/** Without the ReplicaSets and Jobs of a workload that is shown too. */
export const topWorkloads = derived((snapshot: Snapshot): readonly Workload[] => {
  return snapshot.facts("workload").filter((workload) => !parentOf(snapshot, workload));
});

const completed = derived((snapshot: Snapshot) => {
  return derived((pod: Pod): Pod => {
    const template = directOwner(snapshot, pod)?.template ?? workloadOf(snapshot, pod)?.template;
    if (!template) return pod;

    const { templateOf, isManifest, createdAt, ...given } = template;
    const manifest = isManifest ? template : template.manifest;
    return { ...pod, ...given, ...knownFields(pod), manifest };
  });
});

/** The pod, with what only its template shows. In a rollout, that may be newer than the pod. */
export function withTemplate(snapshot: Snapshot, pod: Pod): Pod {
  // YAML and JSON show all of the spec, of which only they show the DNS policy.
  const isWhole = pod.templateOf || (pod.dnsPolicy && !pod.partial);
  return isWhole ? pod : completed(snapshot)(pod);
}

const templatesByLabel = derived((snapshot: Snapshot) => {
  const index = new Map<string, Pod[]>();
  for (const { template } of topWorkloads(snapshot)) {
    if (!template) continue;
    for (const [key, { value }] of template.labels ?? []) {
      append(index, `${key}=${value}`, template);
      append(index, `${template.namespace ?? ""} ${key}=${value}`, template);
    }
  }
  return index;
});

export function selectedTemplates(snapshot: Snapshot, service: Selecting): Pod[] {
  const index = templatesByLabel(snapshot);
  const prefixes = service.namespace === undefined ? [""] : [`${service.namespace} `, " "];
  const ofEachTerm = [...(service.selector?.value ?? [])].map(([key, value]) => {
    return prefixes.map((prefix) => index.get(`${prefix}${key}=${value}`) ?? []);
  });
  const size = (lists: Pod[][]) => lists.reduce((sum, { length }) => sum + length, 0);
  const [fewest = []] = ofEachTerm.sort((a, b) => size(a) - size(b));
  return fewest
    .flat()
    .filter((each) => inSameNamespace(each, service) && fitsSelector(each, service));
}

/** The live pods that a Service selects, each `withTemplate`, or else the templates that it does. */
export function podsBehind(snapshot: Snapshot, service: Selecting): Pod[] {
  const templates = selectedTemplates(snapshot, service);
  const unlabelled = templates.flatMap((template) => {
    const workload = workloadOf(snapshot, template);
    return workload ? podsOf(snapshot, workload).filter(({ labels }) => !labels) : [];
  });
  const known = [...selectedPods(snapshot, service), ...unlabelled];
  if (known.length > 0) return known.map((pod) => withTemplate(snapshot, pod));
  if (templates.length > 0) return templates;

  const apparent = apparentPods(snapshot, service).pods.map((pod) => withTemplate(snapshot, pod));
  return apparent.filter(({ labels }) => !labels);
}

/** One for each workload: its pod that shows most, `withTemplate`, or else its template. */
export const distinctPods = derivedFrom(["pod", "workload"], (snapshot): readonly Pod[] => {
  const shownFirst = snapshot.facts("pod").toSorted((a, b) => {
    return Number(!a.containers) - Number(!b.containers);
  });
  const templates = topWorkloads(snapshot).flatMap(({ template }) => template ?? []);
  const distinct = uniqueBy([...shownFirst, ...templates], (pod) => {
    return workloadOf(snapshot, pod) ?? `${pod.namespace} ${workloadName(pod)}`;
  });
  return distinct.map((pod) => withTemplate(snapshot, pod));
});
