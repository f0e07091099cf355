import { type ObjectReference, type Pod, qualifiedName } from "../../../model/facts/kube.ts";
import { type JsonObject, patchOf } from "../../../model/platform/operation.ts";
import type { ServiceRef } from "../../../model/query/services.ts";
import { workloadOf } from "../../../model/query/workloads.ts";
import type { Snapshot } from "../../../model/snapshot/snapshot.ts";
import type { FixStep } from "../rule.ts";

/** web-5d78c9869d-x7k2p. A template's hash holds no vowel. */
const POD_OF_DEPLOYMENT = /^(.+)-[b-df-hj-np-tv-z\d]{8,10}-[a-z\d]{5}$/;

/** What one edits to change a pod: its topmost workload, or else the pod itself. */
export function ownerOf(snapshot: Snapshot, pod: Pod): ObjectReference {
  const { name, namespace, owner } = pod;
  // A static pod's owner is its Node.
  if (owner?.type === "Node") return { type: "Pod", name, namespace };
  const workload = workloadOf(snapshot, pod);
  if (workload && workload.type !== "ReplicaSet") return workload;

  const deployment = POD_OF_DEPLOYMENT.exec(name)?.[1];
  if (deployment) return { type: "Deployment", name: deployment, namespace };
  return workload ?? { type: owner?.type ?? "Pod", name: owner?.name ?? name, namespace };
}

/** A workload as an anchor or a subject. Its kind is left out, since a table may not show it. */
export function workloadSubject(workload: ObjectReference): string {
  return `workload/${qualifiedName(workload)}`;
}

/** Changes fields of a pod's spec, in the workload that makes the pod. */
export function patchPodSpec(
  snapshot: Snapshot,
  pod: Pod,
  text: string,
  spec: JsonObject,
): FixStep {
  const owner = ownerOf(snapshot, pod);
  if (owner.type === "Pod" || owner.type === "Job") {
    return {
      text: `${text} Put this in the pod's spec, and create the ${owner.type} again.`,
      snippet: JSON.stringify(spec),
      disruptive: true,
    };
  }

  const inTemplate = { spec: { template: { spec } } };
  const patch = owner.type === "CronJob" ? { spec: { jobTemplate: inTemplate } } : inTemplate;
  return { text, command: patchOf(owner, patch), disruptive: true };
}

export function setTrafficPolicy(service: ServiceRef, policy: "external" | "internal"): FixStep {
  const patch = { spec: { [`${policy}TrafficPolicy`]: "Cluster" } };
  const cost =
    policy === "external" ? " Pods then see a node's address in place of the client's." : "";
  return {
    text: `Set ${policy}TrafficPolicy to Cluster, also in the chart or manifest that the Service comes from.${cost}`,
    command: patchOf({ ...service, type: "Service" }, patch),
  };
}
