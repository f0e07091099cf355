import { append, uniqueBy } from "../../base/collections.ts";
import { type Ip, isLinkLocal, isLoopback, parseIp } from "../../net/ip.ts";
import type { Address } from "../facts/host.ts";
import { type Stated, stated } from "../facts/source.ts";
import { derived, type Host, type Snapshot } from "../snapshot/snapshot.ts";
import { carriesHostAddress, deviceRole } from "./devices.ts";
import { hostAddressesOf } from "./pod-names.ts";
import { parsedValues, valuesIn } from "./settings.ts";

/** The addresses on a host's cards and VPN devices: those by which other machines know it. */
export const ownAddresses = derived((host: Host): readonly Address[] => {
  return host.facts("address").filter(({ ip, device }) => {
    return !isLoopback(ip) && !isLinkLocal(ip) && carriesHostAddress(deviceRole(host, device));
  });
});

/** The Service addresses that a proxy has bound on this host, from `ip addr` or the local table. */
export const boundAddresses = derived((host: Host): readonly Stated<Ip>[] => {
  const isServiceDevice = (device = "") => deviceRole(host, device) === "service";
  const assigned = host.facts("address").filter(({ ip, device }) => {
    return isServiceDevice(device) && !isLinkLocal(ip);
  });
  const routed = host.facts("route").filter(({ type, to, nextHops }) => {
    return type === "local" && isServiceDevice(nextHops[0]?.device) && !isLinkLocal(to.ip);
  });
  const bound = [
    ...assigned.map((address) => stated(address, address.ip)),
    ...routed.map((route) => stated(route, route.to.ip)),
  ];
  return uniqueBy(bound, ({ value }) => value);
});

const registeredAddresses = derived((snapshot: Snapshot) => {
  const byHost = new Map<Host | undefined, Stated<Ip>[]>();
  for (const host of snapshot.hosts) {
    const { internalIps = [], externalIps = [] } = host.node ?? {};
    const all = [...internalIps, ...externalIps, ...configuredAddresses(host)];
    byHost.set(
      host,
      uniqueBy(all, ({ value }) => value),
    );
  }
  for (const pod of snapshot.facts("pod")) {
    const host = pod.node && snapshot.host(pod.node.value);
    for (const address of hostAddressesOf(pod)) {
      // Each of a node's pods repeats it.
      const isKnown = byHost.get(host)?.some(({ value }) => value === address.value);
      if (host && !isKnown) append(byHost, host, address);
    }
  }

  return byHost;
});

/** The addresses under which Kubernetes knows a node: from its Node, flags or host-network pods. */
export function nodeAddresses(snapshot: Snapshot, host: Host): readonly Stated<Ip>[] {
  return registeredAddresses(snapshot).get(host) ?? [];
}

function configuredAddresses(host: Host): Stated<Ip>[] {
  const settings = host
    .facts("config")
    .flatMap((config) => valuesIn(config, "node-ip", "node-external-ip"));
  return parsedValues(settings, parseIp);
}

export interface Holder {
  readonly host: Host;
  readonly address: Stated<Ip>;
}

const holders = derived((snapshot: Snapshot) => {
  const byAddress = new Map<Ip, Holder[]>();
  for (const host of snapshot.hosts) {
    const own = ownAddresses(host).map((address) => stated(address, address.ip));
    for (const address of uniqueBy(
      [...nodeAddresses(snapshot, host), ...own],
      ({ value }) => value,
    )) {
      append(byAddress, address.value, { host, address });
    }
  }
  return byAddress;
});

/** The machines whose own address this is. One that a proxy has merely bound does not count. */
export function hostsAt(snapshot: Snapshot, ip: Ip): readonly Holder[] {
  return holders(snapshot).get(ip) ?? [];
}
