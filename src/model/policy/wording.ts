import { formatIp } from "../../net/ip.ts";
import { formatPrefix } from "../../net/prefix.ts";
import type { Condition, LabelCondition } from "../facts/condition.ts";
import { type NetworkPolicy, type PolicyPort, qualifiedName } from "../facts/kube.ts";
import type { Connection, End } from "./types.ts";

export function describeEnd({ kind, name, namespace, ips, labels }: End): string {
  const [ip] = ips ?? [];
  if (name) return kind === "node" ? `the node ${name}` : qualifiedName({ name, namespace });
  if (ip !== undefined) return formatIp(ip);
  if (kind !== "pod") return kind === "node" ? "a node" : "an outside address";

  const pairs = [...(labels ?? [])].map(([key, { value }]) => `${key}=${value}`).join();
  return `the ${pairs ? `${pairs} ` : ""}pods${namespace ? ` in ${namespace}` : ""}`;
}

export function describePolicy(policy: NetworkPolicy): string {
  const isNamesake = policy.dialect === "calico" && !policy.clusterWide;
  return `${isNamesake ? "Calico " : ""}${policy.type} ${qualifiedName(policy)}`;
}

export function describePort({ port, protocol }: Pick<Connection, "port" | "protocol">): string {
  return `${port}/${protocol.toUpperCase()}`;
}

export function describePolicyPort({ port, protocols }: PolicyPort): string {
  const protocol = protocols.length === 1 ? protocols.join().toUpperCase() : undefined;
  if (port === undefined) return protocol ?? "any port";
  const numbers = typeof port === "string" ? port : [...new Set([port.from, port.to])].join("-");
  return protocol ? `${numbers}/${protocol}` : numbers;
}

/** A label test or an address block as a selector would spell it. Nothing for other conditions. */
export function describeTest(condition: Condition): string | undefined {
  if (condition.op === "block") return formatPrefix(condition.prefix);
  if (condition.op === "label") return describeLabel(condition);
  const negated = condition.op === "not" ? describeTest(condition.part) : undefined;
  return negated && `not ${negated}`;
}

function describeLabel({ key, test, values }: LabelCondition): string {
  if (test === "exists") return key;
  if (test === "in") return values.length === 1 ? `${key}=${values}` : `${key} in (${values})`;
  return `${key} ${test === "contains" ? test : `${test} with`} ${values}`;
}
