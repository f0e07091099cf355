import { groupBy, isDefined, unique, uniqueBy } from "../../../base/collections.ts";
import type { CniConfig } from "../../../model/facts/config.ts";
import { qualifiedName } from "../../../model/facts/kube.ts";
import { type Stated, stated } from "../../../model/facts/source.ts";
import { pluginOf } from "../../../model/platform/plugin-of.ts";
import { hasOwnNetwork } from "../../../model/query/pods.ts";
import { podRanges } from "../../../model/query/ranges.ts";
import { derived, type Snapshot } from "../../../model/snapshot/snapshot.ts";
import { familyOf, type Ip } from "../../../net/ip.ts";
import {
  contains,
  formatPrefix,
  networkOf,
  type Prefix,
  parsePrefix,
} from "../../../net/prefix.ts";
import { addressesOf } from "./cluster-ports.ts";

/** The ranges in the bridge configurations that CRI-O, podman and containerd ship. */
const STOCK_RANGES = ["10.85.0.0/16", "10.88.0.0/16", "1100:200::/24"]
  .map(parsePrefix)
  .filter(isDefined);

/** Whether it is among the first addresses that a runtime's stock bridge hands out. */
export function isOnStockBridge(ip: Ip): boolean {
  return STOCK_RANGES.some(
    (range) => familyOf(range.ip) === 4 && contains({ ...range, length: 24 }, ip),
  );
}

export interface StrayPod extends Stated<Ip> {
  readonly name: string;
  readonly namespace?: string;
  readonly node?: string;
}

/** A container runtime's own bridge network, on which pods have ended up. */
export interface RuntimeNetwork {
  readonly range: Prefix;
  readonly pods: readonly StrayPod[];
  /** Pods of different nodes that have one address. */
  readonly twins: readonly StrayPod[];
  /** The range that they should be in. */
  readonly intended?: Stated<Prefix>;
}

export function isRuntimeConfig({ file, name }: CniConfig): boolean {
  return /crio|podman|containerd-net|nerdctl/.test(`${file} ${name}`);
}

/** The pod range that a post's prose states, for when no configuration was captured. */
export function reportedPodRanges(snapshot: Snapshot): Stated<Prefix>[] {
  if (podRanges(snapshot).some(({ component }) => component === "kubeadm")) return [];
  return snapshot
    .claims("pod-range")
    .slice(0, 1)
    .flatMap((claim) => (claim.prefix ? [stated(claim, claim.prefix)] : []));
}

export const runtimeNetworks = derived((snapshot: Snapshot): readonly RuntimeNetwork[] => {
  const configs = snapshot.facts("cni-config").filter(isRuntimeConfig);
  const configured = configs.flatMap(({ subnets = [] }) =>
    subnets.map(({ value }) => networkOf(value)),
  );
  const ranges = uniqueBy([...configured, ...STOCK_RANGES], formatPrefix);
  return ranges.map((range) => inUse(snapshot, range, configs.length > 0)).filter(isDefined);
});

function inUse(snapshot: Snapshot, range: Prefix, hasFile: boolean): RuntimeNetwork | undefined {
  const nodeRanges = snapshot.facts("node").flatMap(({ podCidrs }) => podCidrs ?? []);
  const proper = [...podRanges(snapshot), ...nodeRanges, ...reportedPodRanges(snapshot)].filter(
    ({ value }) => {
      return familyOf(value.ip) === familyOf(range.ip);
    },
  );
  const isProper = proper.some(
    ({ value }) => contains(range, value.ip) || contains(value, range.ip),
  );
  if (isProper || holdsNodes(snapshot, range)) return undefined;

  const pods = podsIn(snapshot, range);
  const sharing = [...groupBy(pods, ({ value }) => value).values()];
  const twins =
    sharing.find((group) => unique(group.map(({ node }) => node).filter(isDefined)).length > 1) ??
    [];

  // The bridge hands out addresses from the very start of its range, where a plugin uses blocks.
  const start = { ip: range.ip, length: familyOf(range.ip) === 4 ? 24 : 120 };
  const fromStart = pods.every(({ value }) => contains(start, value));
  const plugin = pluginOf(snapshot);
  const hasOther = proper.length > 0 || (plugin !== undefined && !plugin.routedByCloud && hasFile);
  const contradictsPlugin = plugin?.usesBlocks && fromStart;
  const displacesOther = hasOther && (hasFile || fromStart);
  const established = twins.length > 0 || contradictsPlugin || displacesOther;
  return pods.length > 0 && established ? { range, pods, twins, intended: proper[0] } : undefined;
}

function holdsNodes(snapshot: Snapshot, range: Prefix): boolean {
  return snapshot.hosts.some((host) => {
    return addressesOf(snapshot, host).some((ip) => contains(range, ip));
  });
}

function podsIn(snapshot: Snapshot, range: Prefix): StrayPod[] {
  const pods: StrayPod[] = [];
  for (const pod of snapshot.facts("pod")) {
    const address = pod.ips?.find(({ value }) => contains(range, value));
    if (!address || !hasOwnNetwork(snapshot, pod)) continue;
    pods.push({ ...address, name: pod.name, namespace: pod.namespace, node: pod.node?.value });
  }
  if (pods.length > 0) return pods;

  // Other Services can point outside the cluster, but the DNS Service's endpoints are pods.
  const dns = snapshot.facts("endpoints").filter(({ name }) => name === "kube-dns");
  return dns.flatMap((list) => {
    const endpoints = list.endpoints.filter(({ ip }) => contains(range, ip));
    return endpoints.map(({ source, line, ip, pod, node }) => {
      return { source, line, value: ip, name: pod ?? `a pod of ${qualifiedName(list)}`, node };
    });
  });
}
