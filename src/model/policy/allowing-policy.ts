import { formatPrefix, hostPrefix } from "../../net/prefix.ts";
import { NAMESPACE_NAME } from "../facts/condition.ts";
import type { JsonObject } from "../platform/operation.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { lastingLabels } from "./ends.ts";
import { onTheWire } from "./judge.ts";
import { surroundings } from "./surroundings.ts";
import { type Connection, type Decision, type End, endsOf } from "./types.ts";

const NAMING_LABELS = ["app.kubernetes.io/name", "app", "k8s-app", "name", "run"];
/** These change with a release, and would end the permission. */
const RELEASE_LABEL = /(?:^|[/.-])(?:version|chart|revision|managed-by)$/;

/**
 * The NetworkPolicy that allows this one connection in the direction that denies it. There is none
 * when a rule denies it, since that comes first, or when the ends cannot be named narrowly.
 */
export function allowingPolicy(
  snapshot: Snapshot,
  asked: Connection,
  { direction, reason, by }: Decision,
  protocols: readonly Connection["protocol"][] = [asked.protocol],
): JsonObject | undefined {
  const connection = onTheWire(snapshot, asked);
  const { own, peer } = endsOf(connection, direction);
  const namespace = own.namespace ?? "default";
  const peers = peersOf(peer, namespace, snapshot);
  const isInOwnTier = by.every(({ policy }) => (policy.tier ?? "default") === "default");
  const isNarrow = selectorOf(own).length > 0 || (own.labels && own.name === undefined);
  if (reason !== "isolated" || !isInOwnTier || !isNarrow || !peers) return undefined;

  const name = `allow-${[connection.from, connection.to].map(shortName).join("-to-")}-${connection.port}`;
  const ports = protocols.map((each) => ({ protocol: each.toUpperCase(), port: connection.port }));
  return {
    apiVersion: "networking.k8s.io/v1",
    kind: "NetworkPolicy",
    metadata: { name, namespace },
    spec: {
      podSelector: matching(selectorOf(own)),
      policyTypes: [direction === "egress" ? "Egress" : "Ingress"],
      [direction]: [{ [direction === "egress" ? "to" : "from"]: peers, ports }],
    },
  };
}

function selectorOf(end: End): [string, string][] {
  return lastingLabels(end).filter(([key]) => !RELEASE_LABEL.test(key));
}

function peersOf(peer: End, namespace: string, snapshot: Snapshot): JsonObject[] | undefined {
  if (peer.kind !== "pod") {
    if (!peer.ips?.length || !surroundings(snapshot).blocksMatch(peer)) return undefined;
    return peer.ips.map((ip) => ({ ipBlock: { cidr: formatPrefix(hostPrefix(ip)) } }));
  }
  const labels = selectorOf(peer);
  if (labels.length === 0) return undefined;
  const podSelector = matching(labels);
  if (peer.namespace === namespace) return [{ podSelector }];
  return [{ namespaceSelector: matching([[NAMESPACE_NAME, peer.namespace ?? ""]]), podSelector }];
}

function matching(labels: readonly [string, string][]): JsonObject {
  return labels.length > 0 ? { matchLabels: Object.fromEntries(labels) } : {};
}

function shortName(end: End): string {
  const label = NAMING_LABELS.map((key) => end.labels?.get(key)?.value).find(Boolean);
  const name =
    label ?? selectorOf(end)[0]?.[1] ?? end.name ?? (end.kind === "pod" ? "pods" : end.kind);
  return name
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "-")
    .slice(0, 60);
}
