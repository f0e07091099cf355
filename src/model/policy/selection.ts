import type { NetworkPolicy, Pod } from "../facts/kube.ts";
import { inSameNamespace } from "../query/selectors.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { podEnd } from "./ends.ts";
import { PolicyIndex } from "./policy-index.ts";
import { surroundings } from "./surroundings.ts";

/** Whether the policy may apply to a pod, in either direction. */
export function selectedBy(snapshot: Snapshot, policy: NetworkPolicy): (pod: Pod) => boolean {
  const around = surroundings(snapshot);
  const index = new PolicyIndex([policy], around);
  return (pod) => {
    if (!policy.clusterWide && !inSameNamespace(pod, policy)) return false;
    const end = around.place(podEnd(pod));
    return index.candidates(end, "ingress").length + index.candidates(end, "egress").length > 0;
  };
}
