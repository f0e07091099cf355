import { unique } from "../../base/collections.ts";
import type { Fact } from "../../model/facts/fact.ts";
import type { Located } from "../../model/facts/source.ts";
import { boundAddresses, ownAddresses } from "../../model/query/addresses.ts";
import { bindsOwnAddresses } from "../../model/query/proxy.ts";
import { proxiedAt } from "../../model/query/services.ts";
import type { Ip } from "../../net/ip.ts";
import { hostPrefix } from "../../net/prefix.ts";
import { syncIpsets } from "./ipsets.ts";
import { syncServers } from "./ipvs-servers.ts";
import { type KernelEdits, type Sync, settingOf } from "./plan.ts";

export const IPVS_DEVICE = "kube-ipvs0";

export function syncIpvs(sync: Sync): KernelEdits {
  const wasBound = new Set(boundAddresses(sync.host).map(({ value }) => value));
  const oldIps = sync.dropsOthers ? [...wasBound] : sync.oldAddresses;
  const unbound = new Set(oldIps.filter((ip) => proxiedAt(sync.snapshot, ip).length === 0));
  const bound = addressesToBind(sync, wasBound);
  const servers = syncServers(sync, {
    wasBound: (ip) => wasBound.has(ip),
    isBound: (ip) => bound.has(ip) || (wasBound.has(ip) && !unbound.has(ip)),
  });
  return {
    removed: [...servers.removed, ...bindingsOf(sync, (ip) => unbound.has(ip))],
    put: [...servers.put, ...binding(sync, bound), ...syncIpsets(sync, bound, unbound)],
  };
}

function addressesToBind(
  { snapshot, host, plans }: Sync,
  present: ReadonlySet<Ip>,
): Map<Ip, Located> {
  const skipped = bindsOwnAddresses(snapshot) ? [] : ownAddresses(host).map(({ ip }) => ip);
  const entries = plans.flatMap((plan) => {
    const ips = unique([plan.clusterIp, ...plan.externalIps, ...plan.balancerIps]);
    return ips
      .filter((ip) => !present.has(ip) && !skipped.includes(ip))
      .map((ip) => [ip, plan.at] as const);
  });
  return new Map(entries);
}

/** The addresses on kube-ipvs0, and their routes in the local table. */
export function bindingsOf({ host }: Pick<Sync, "host">, isMeant: (ip: Ip) => boolean): Fact[] {
  return [
    ...host.facts("address").filter(({ ip, device }) => device === IPVS_DEVICE && isMeant(ip)),
    ...host
      .facts("route")
      .filter(({ to, nextHops }) => nextHops[0]?.device === IPVS_DEVICE && isMeant(to.ip)),
  ];
}

function binding({ host, at, starts }: Sync, addresses: ReadonlyMap<Ip, Located>): Fact[] {
  const showsAddresses = host.facts("address").length > 0;
  const showsLocalTable = host.facts("route").some(({ table }) => table === "local");
  const facts: Fact[] = [];
  if (starts && showsAddresses && !host.link(IPVS_DEVICE))
    facts.push({ kind: "link", ...at, name: IPVS_DEVICE, type: "dummy", up: false, noArp: true });

  for (const [ip, place] of addresses) {
    const to = hostPrefix(ip);
    if (showsAddresses)
      facts.push({ kind: "address", ...place, ...to, device: IPVS_DEVICE, scope: "global" });
    if (!showsLocalTable || ownAddresses(host).some((own) => own.ip === ip)) continue;
    const nextHops = [{ device: IPVS_DEVICE }];
    facts.push({
      kind: "route",
      ...place,
      type: "local",
      table: "local",
      to,
      nextHops,
      preferredSource: ip,
    });
  }
  return facts;
}

/** What kube-proxy sets as it starts in this mode. */
export function ipvsSysctls(sync: Sync): Fact[] {
  const isStrict = settingOf(sync, "ipvs-strict-arp").includes("true");
  const values = {
    "net.ipv4.vs.conntrack": "1",
    "net.ipv4.ip_forward": "1",
    ...(isStrict && { "net.ipv4.conf.all.arp_ignore": "1", "net.ipv4.conf.all.arp_announce": "2" }),
  };
  return Object.entries(values)
    .filter(([key, value]) => sync.host.sysctl(key)?.value !== value)
    .map(([key, value]) => ({ kind: "sysctl", ...sync.at, key, value }));
}
