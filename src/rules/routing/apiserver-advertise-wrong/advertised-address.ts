import {
  APISERVER_PORT,
  addressesOf,
  apiserverEndpoints,
  type Citation,
  CONNECTION_ERRORS,
  cite,
  contains,
  currentMessages,
  deviceRole,
  familyOf,
  formatIp,
  type Host,
  hostsAt,
  type Ip,
  isGuestNatAddress,
  isUnspecified,
  listOf,
  type Message,
  ownAddresses,
  parsedValues,
  parseIp,
  programmedServices,
  type Snapshot,
  type Stated,
  settingsOf,
  stated,
  uniqueBy,
  virtualAddresses,
} from "../../kit/index.ts";

export interface Advertised extends Stated<Ip> {
  /** It is the `kubernetes` Service's endpoint, not only a setting or an address in an error. */
  readonly inForce: boolean;
}

/** Why the other nodes cannot use an address. */
export interface Flaw {
  readonly kind: "held-by-others" | "nat" | "wrong-interface" | "nobodys";
  readonly reason: string;
  readonly evidence: readonly Citation[];
  /** The same address would be fine if something routed to it, so a failure must be shown too. */
  readonly needsFailure?: boolean;
}

type Backend = Citation & { readonly ip: Ip };

const SETTINGS = [
  ["kube-apiserver", "advertise-address"],
  ["kubeadm", "apiserver-advertise-address"],
  ["k3s", "advertise-address"],
  ["rke2", "advertise-address"],
] as const;

export function connectionFailures(snapshot: Snapshot): Message[] {
  return CONNECTION_ERRORS.flatMap((id) => currentMessages(snapshot, id));
}

/** From the best source that was captured. */
export function advertisedAddresses(snapshot: Snapshot): Advertised[] {
  const endpoints = apiserverEndpoints(snapshot);
  const backends: readonly Backend[] =
    endpoints.length > 0 ? endpoints : backendsInKernel(snapshot);
  if (backends.length > 0) {
    return uniqueBy(backends, ({ ip }) => ip).map((each) => ({
      ...stated(each, each.ip),
      inForce: true,
    }));
  }

  const settings = SETTINGS.flatMap(([component, key]) => settingsOf(snapshot, component, key));
  const configured = parsedValues(settings, parseIp).filter(({ value }) => !isUnspecified(value));
  const dialled = connectionFailures(snapshot).flatMap((failure) => {
    const { ip, port } = failure;
    return ip !== undefined && port === APISERVER_PORT && isGuestNatAddress(ip)
      ? [stated(failure, ip)]
      : [];
  });
  return uniqueBy(configured.length > 0 ? configured : dialled, ({ value }) => value).map(
    (each) => ({ ...each, inForce: false }),
  );
}

function backendsInKernel(snapshot: Snapshot): readonly Backend[] {
  for (const host of snapshot.hosts.slice(0, 5)) {
    const programmed = programmedServices(host);
    const loose = programmed.looseBackends().filter(({ service }) => service.name === "kubernetes");
    if (loose.length > 0) return loose;
    for (const kernel of programmed.all()) {
      const { service, frontend } = kernel;
      if (service ? service.name !== "kubernetes" : frontend.port !== 443) continue;

      const { backends } = kernel;
      const looksLikeIt =
        backends.length > 0 && backends.every(({ port }) => port === APISERVER_PORT);
      if (service || looksLikeIt) return backends;
    }
  }
  return [];
}

export function flawOf(snapshot: Snapshot, ip: Ip): Flaw | undefined {
  if (virtualAddresses(snapshot).has(ip)) return undefined;
  const holders = hostsAt(snapshot, ip);
  const held = holders
    .slice(0, 4)
    .map(({ host, address }) => cite(address, `an address of ${host.name}`));
  const isAlone = snapshot.listing("nodes") !== undefined && snapshot.facts("node").length === 1;

  if (isGuestNatAddress(ip)) {
    const names = listOf(holders.map(({ host }) => host.name));
    if (holders.length > 1) {
      return {
        kind: "held-by-others",
        reason: `${names} each have that address, behind the hypervisor's NAT, so a node that dials it reaches itself.`,
        evidence: held,
      };
    }
    const reason =
      "That is the address which the hypervisor's NAT gives to every virtual machine, so a node that dials it reaches itself.";
    const hasPeers = snapshot.hosts.filter(({ named }) => named).length > 1;
    return isAlone && !hasPeers
      ? undefined
      : { kind: "nat", reason, evidence: held, needsFailure: !hasPeers };
  }
  if (isAlone && holders.length > 0) return undefined;
  return (
    onPrivateBridge(snapshot, ip) ??
    (holders[0] ? onOtherNetwork(snapshot, holders[0].host, ip) : heldByNobody(snapshot, ip))
  );
}

function onPrivateBridge(snapshot: Snapshot, ip: Ip): Flaw | undefined {
  if (hostsAt(snapshot, ip).length > 0 || snapshot.hosts.length < 2) return undefined;
  for (const host of snapshot.hosts) {
    const address = host
      .facts("address")
      .find((each) => each.ip === ip && deviceRole(host, each.device) === "container-bridge");
    if (!address) continue;
    const reason = `That address is on ${host.name}'s ${address.device}, a bridge that exists only inside each machine.`;
    return { kind: "wrong-interface", reason, evidence: [cite(address, "a local bridge")] };
  }
  return undefined;
}

/** The owner's address on a network that another node is on too. */
export function sharedAddress(snapshot: Snapshot, owner: Host, wrong: Ip): Stated<Ip> | undefined {
  const usable = (ip: Ip) =>
    ip !== wrong && familyOf(ip) === familyOf(wrong) && !isGuestNatAddress(ip);
  const peers = snapshot.hosts
    .filter((host) => host !== owner)
    .flatMap((host) => addressesOf(snapshot, host).filter(usable));
  const card = ownAddresses(owner).find(
    (address) => usable(address.ip) && peers.some((ip) => contains(address, ip)),
  );
  return card ? stated(card, card.ip) : owner.node?.internalIps?.find(({ value }) => usable(value));
}

function onOtherNetwork(snapshot: Snapshot, owner: Host, ip: Ip): Flaw | undefined {
  const better = sharedAddress(snapshot, owner, ip);
  const card = ownAddresses(owner).find((address) => address.ip === ip);
  const external = owner.node?.externalIps?.find(({ value }) => value === ip);
  const at = card ?? external;
  if (!better || !at) return undefined;

  const peers = snapshot.hosts.filter((host) => host !== owner);
  if (
    card &&
    peers.some((host) => addressesOf(snapshot, host).some((other) => contains(card, other)))
  )
    return undefined;
  const where = card
    ? `on ${owner.name}'s ${card.device}, a network that no other node is on`
    : `${owner.name}'s external address`;
  return {
    kind: "wrong-interface",
    reason: `That is ${where}, while the nodes know ${owner.name} as ${formatIp(better.value)}.`,
    evidence: [cite(at, "not on the nodes' network")],
    needsFailure: true,
  };
}

/** A managed control plane is on no Node, so this needs the control-plane nodes' own addresses. */
function heldByNobody(snapshot: Snapshot, ip: Ip): Flaw | undefined {
  const servers = snapshot.hosts.filter(({ node }) => node?.controlPlane);
  const lists = servers.flatMap(
    (host) => host.listing("addresses", { family: familyOf(ip) }) ?? [],
  );
  if (!snapshot.listing("nodes") || servers.length === 0 || lists.length < servers.length)
    return undefined;
  return {
    kind: "nobodys",
    reason: `No control-plane node (${listOf(servers.map(({ name }) => name))}) has that address, as happens when a machine is renumbered.`,
    evidence: lists.slice(0, 3).map((list) => cite(list, "it is not among these addresses")),
    needsFailure: true,
  };
}
