import { patchOf } from "../../../model/platform/operation.ts";
import type { ServiceRef } from "../../../model/query/services.ts";
import type { FixStep } from "../rule.ts";

export function setTrafficPolicy(service: ServiceRef, policy: "external" | "internal"): FixStep {
  const patch = { spec: { [`${policy}TrafficPolicy`]: "Cluster" } };
  const cost =
    policy === "external" ? " Pods then see a node's address in place of the client's." : "";
  return {
    text: `Set ${policy}TrafficPolicy to Cluster, also in the chart or manifest that the Service comes from.${cost}`,
    command: patchOf({ ...service, type: "Service" }, patch),
  };
}
