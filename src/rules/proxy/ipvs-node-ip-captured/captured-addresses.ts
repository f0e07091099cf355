import {
  type Address,
  APISERVER_PORT,
  apiServiceInIpvs,
  apiserverEndpoints,
  append,
  bitsOf,
  boundAddresses,
  type Citation,
  CONTROL_PLANE_PORTS,
  type Component,
  cite,
  familyOf,
  formatIp,
  type Host,
  type Ip,
  isDefined,
  isEnabledIn,
  isLoopback,
  type Located,
  listOf,
  nodeAddresses,
  ownAddresses,
  parseIp,
  parseIpPort,
  proxiedAt,
  publishedAddresses,
  type Service,
  type Snapshot,
  type Stated,
  settingIn,
  settingsOf,
  stated,
  uniqueBy,
} from "../../kit/index.ts";

/** An address that the nodes need to reach: a node's own, or the control plane's. */
export interface VitalAddress {
  readonly ip: Ip;
  readonly owner?: Host;
  /** It is the address of a node that is not known by name. */
  readonly isNodes?: boolean;
  /** The apiserver's port, if it is reached at this address. */
  readonly apiPort?: number;
  readonly citation: Citation;
}

/** A vital address that a Service has too. */
export interface CapturedAddress extends VitalAddress {
  readonly publishers: readonly { service: Service; at: Located }[];
  /** The hosts whose kernel takes it for a Service address. */
  readonly bindings: readonly { host: Host; at: Located }[];
}

const ENDPOINT_SETTINGS: readonly (readonly [Component, string])[] = [
  ["kubeadm", "control-plane-endpoint"],
  ["kubeadm", "apiserver-advertise-address"],
  ["kubekey", "control-plane-endpoint"],
  ["kube-apiserver", "advertise-address"],
  ["kube-proxy", "server"],
  ["k3s", "server"],
  ["rke2", "server"],
];

export function vitalAddresses(snapshot: Snapshot): Map<Ip, VitalAddress> {
  const vital = new Map<Ip, VitalAddress>();
  // An excerpt may not show that its machine is a node. A balancer's address is published on purpose.
  const mayAllBeNodes = snapshot.facts("balancer").length === 0;
  for (const owner of snapshot.hosts) {
    const registered = nodeAddresses(snapshot, owner);
    const shown = primaryAddresses(snapshot, owner).filter(({ value }) => {
      return owner.isNode || (mayAllBeNodes && isBoundSomewhere(snapshot, value));
    });
    for (const address of [...shown, ...registered]) {
      const citation = cite(
        address,
        isNamed(owner) ? `the address of ${owner.name}` : "a node's address",
      );
      vital.set(address.value, { ip: address.value, owner, citation });
    }
  }

  // An inventory names the machines of a cluster that was not captured itself.
  for (const at of settingsOf(snapshot, "kubekey", "machine-addresses")) {
    const ip = parseIp(at.value);
    if (ip === undefined || vital.has(ip)) continue;
    vital.set(ip, { ip, isNodes: true, citation: cite(at, "a node's address") });
  }

  for (const { ip, port, at } of apiserverAddresses(snapshot)) {
    if (isLoopback(ip) || isServicePort(snapshot, ip, port)) continue;
    const known = vital.get(ip) ?? { ip, citation: cite(at, "where nodes reach the apiserver") };
    vital.set(ip, { apiPort: port, ...known });
  }
  return vital;
}

function isBoundSomewhere(snapshot: Snapshot, ip: Ip): boolean {
  return snapshot.hosts.some((host) => boundAddresses(host).some(({ value }) => value === ip));
}

/** kube-vip and keepalived add Service addresses to a card on purpose, so only its own counts. */
function primaryAddresses(snapshot: Snapshot, host: Host): Stated<Ip>[] {
  const floating = new Set(snapshot.facts("floating-address").map(({ ip }) => ip));
  const fixed = ownAddresses(host).filter((address) => {
    const isOwn = address.length < bitsOf(address.ip) || isAloneOnCard(host, address);
    return isOwn && !address.secondary && !floating.has(address.ip);
  });
  const firstOfCard = uniqueBy(fixed, ({ device, ip }) => `${device} ${familyOf(ip)}`);
  return firstOfCard.map((address) => stated(address, address.ip));
}

/** Some clouds and VPNs give a machine its address as a /32, as virtual addresses are given. */
function isAloneOnCard(host: Host, { device, ip }: Address): boolean {
  const family = familyOf(ip);
  if (!host.listing("addresses", { family, device }) || /^(?:lo|dummy)/.test(device)) return false;
  return ownAddresses(host).every((other) => {
    return other.ip === ip || other.device !== device || familyOf(other.ip) !== family;
  });
}

function apiserverAddresses(snapshot: Snapshot): { ip: Ip; port: number; at: Located }[] {
  const ofInstallers = ENDPOINT_SETTINGS.flatMap(([component, key]) => {
    return settingsOf(snapshot, component, key);
  });
  const ofKubeVip = snapshot.configs("kube-vip").flatMap((config) => {
    if (!isEnabledIn(config, "cp_enable")) return [];
    return settingIn(config, "address", "vip_address") ?? [];
  });
  const configured = [...ofInstallers, ...ofKubeVip].map((at) => {
    const address = at.value.replace(/^https:\/\//, "").replace(/\/$/, "");
    const ip = parseIp(address);
    return { ...(ip === undefined ? parseIpPort(address) : { ip, port: APISERVER_PORT }), at };
  });
  const served = apiserverEndpoints(snapshot);
  const refused = snapshot
    .messages("connection-refused")
    .filter(({ port = 0 }) => CONTROL_PLANE_PORTS.includes(port));

  return [
    ...configured,
    ...balancedApiservers(snapshot),
    ...served.map((at) => ({ ip: at.ip, port: at.ports[0]?.port, at })),
    ...[...refused, ...snapshot.messages("control-plane-address")].map((at) => ({
      ip: at.ip,
      port: at.port,
      at,
    })),
  ].flatMap(({ ip, port = APISERVER_PORT, at }) => (ip === undefined ? [] : [{ ip, port, at }]));
}

/** The real servers of the `kubernetes` Service, which are the same on every node. */
function balancedApiservers(snapshot: Snapshot): { ip: Ip; port: number; at: Located }[] {
  const reals = apiServiceInIpvs(snapshot)?.realServers ?? [];
  return reals
    .filter(({ port }) => CONTROL_PLANE_PORTS.includes(port))
    .map((at) => ({ ip: at.ip, port: at.port, at }));
}

/** Some clusters put a LoadBalancer Service in front of their own apiservers. */
function isServicePort(snapshot: Snapshot, ip: Ip, port: number): boolean {
  const declared = proxiedAt(snapshot, ip).some(({ ports }) =>
    ports?.some((each) => each.port === port),
  );
  if (declared || snapshot.facts("service").length > 0) return declared;
  return snapshot.facts("virtual-server").some(({ match }) => {
    return "ip" in match && match.ip === ip && match.port === port;
  });
}

export function findCapturedAddresses(
  snapshot: Snapshot,
  vital: ReadonlyMap<Ip, VitalAddress>,
): CapturedAddress[] {
  const publishers = new Map<Ip, CapturedAddress["publishers"][number][]>();
  for (const service of snapshot.facts("service")) {
    for (const at of publishedAddresses(service)) {
      if (vital.has(at.value)) append(publishers, at.value, { service, at });
    }
  }

  const bindings = new Map<Ip, CapturedAddress["bindings"][number][]>();
  for (const host of snapshot.hosts) {
    for (const [ip, at] of takenOn(snapshot, host, vital)) append(bindings, ip, { host, at });
  }

  return [...vital.values()]
    .filter(({ ip }) => publishers.has(ip) || bindings.has(ip))
    .map((address) => ({
      ...address,
      publishers: publishers.get(address.ip) ?? [],
      bindings: bindings.get(address.ip) ?? [],
    }));
}

/** The vital addresses that this host treats as a Service's. */
function takenOn(
  snapshot: Snapshot,
  host: Host,
  vital: ReadonlyMap<Ip, VitalAddress>,
): Map<Ip, Located> {
  const taken = new Map<Ip, Located>();
  for (const bound of boundAddresses(host)) {
    if (vital.has(bound.value)) taken.set(bound.value, bound);
  }
  for (const ip of vital.keys()) {
    const element = taken.has(ip) ? undefined : guardedBy(host, ip);
    if (element) taken.set(ip, element);
  }

  // A node has virtual servers on its own addresses for NodePorts, but never on a peer's.
  const canTellApart = nodeAddresses(snapshot, host).length > 0;
  const unlisted = canTellApart && host.facts("address").length === 0;
  for (const server of unlisted ? host.facts("virtual-server") : []) {
    const owner = "ip" in server.match ? vital.get(server.match.ip) : undefined;
    const isPeers = owner?.owner !== undefined && owner.owner !== host && !server.configuredOnly;
    if (isPeers && !taken.has(owner.ip)) taken.set(owner.ip, server);
  }
  return taken;
}

/** From 1.26, kube-proxy rejects whatever else arrives at an address in this set. */
export function guardedBy(host: Host, ip: Ip): Located | undefined {
  const sets = host.facts("ipset").filter(({ name }) => /^KUBE-(6-)?IPVS-IPS$/.test(name));
  return sets.map((set) => set.find([ip])).find(isDefined);
}

function isNamed(host: Host): boolean {
  return host.named && parseIp(host.name) === undefined;
}

/** "oak's address 10.0.0.1", or "the node addresses 10.0.0.1 (oak) and 10.0.0.2 (elm)". */
export function describeAddresses(addresses: readonly VitalAddress[]): string {
  const [only] = addresses;
  if (only && addresses.length === 1) {
    const address = formatIp(only.ip);
    if (!only.owner && !only.isNodes) return `the control plane's address ${address}`;
    return only.owner && isNamed(only.owner)
      ? `${only.owner.name}'s address ${address}`
      : `the node address ${address}`;
  }
  const labelled = addresses.map(({ ip, owner }) => {
    return owner && isNamed(owner) ? `${formatIp(ip)} (${owner.name})` : formatIp(ip);
  });
  return `the node addresses ${listOf(labelled)}`;
}
