import {
  agree,
  atLeast,
  bindsOwnAddresses,
  type Citation,
  changedSince,
  cite,
  citeIf,
  clusterVersion,
  disabledInK3s,
  type Fault,
  familyOf,
  formatIp,
  groupBy,
  type Host,
  handledByServiceLb,
  type Ip,
  ipvsInUse,
  isDefined,
  listOf,
  qualifiedName,
  type Rule,
  type RuleContext,
  reported,
  type Service,
  type Snapshot,
  sentences,
  serviceLb,
  serviceSubject,
  touches,
  unique,
  uniqueBy,
  valuesIn,
} from "../../kit/index.ts";
import {
  type CapturedAddress,
  describeAddresses,
  findCapturedAddresses,
  guardedBy,
  vitalAddresses,
} from "./captured-addresses.ts";
import { releaseAddresses, suspectCapturedAddress } from "./captured-advice.ts";

/** ServiceLB does this with every LoadBalancer Service, so it is the fault, not any one Service. */
const SERVICELB = "servicelb";

export const ipvsNodeIpCaptured: Rule = {
  id: "ipvs-node-ip-captured",
  title: "A node's address is also a Service address, and IPVS binds it on the other nodes",
  page: {
    meaning:
      "In IPVS mode, kube-proxy adds every external and load-balancer address to `kube-ipvs0` on every node. When that address belongs to a node or to the control plane, the other nodes take it for their own: what they send to it never leaves them, and what comes from it is dropped. k3s's ServiceLB publishes node addresses by design, so it always has this effect under IPVS.",
    established:
      "Confirmed when a node's or the control plane's address is on another node's `kube-ipvs0`, in its local routes, its virtual servers or the ipset `KUBE-IPVS-IPS`. Likely when a Service lists such an address under IPVS, or when k3s is set to IPVS with ServiceLB and Traefik left on.",
    wrongWhen:
      "In iptables and nftables mode nothing is bound, and only the Service's own ports are taken. An ingress address with `ipMode: Proxy` is left alone. A pool address on every node's `kube-ipvs0` is normal, and so are NodePort virtual servers on a node's own addresses.",
    fix: "Give the Service an address that no machine has, or disable ServiceLB, or leave IPVS mode and reboot. Then flush the nodes' ARP entries. Neither `excludeCIDRs` nor `strictARP` nor an upgrade stops the binding.",
  },
  anchor: "ServiceLB, else the Service, else the captured address",
  needs: ["nodes", "services", "addresses"],
  causes: ["proxy-stale-backends", "proxy-service-not-programmed", "service-no-endpoints"],
  variants: ["servicelb", "external-ip"],

  check(context) {
    const { snapshot } = context;
    const vital = vitalAddresses(snapshot);
    const captures = findCapturedAddresses(snapshot, vital);
    const harmful = captures.filter((capture) => isHarmful(snapshot, capture));

    for (const [anchor, group] of groupBy(harmful, (capture) => anchorOf(snapshot, capture))) {
      context.report(faultOf(snapshot, anchor, group));
    }
    if (harmful.length > 0) return;

    const ofNodes = [...vital.values()].filter(({ owner }) => owner);
    predictFromServiceLb(
      context,
      ofNodes.map((each) => ({ ...each, publishers: [], bindings: [] })),
    );
    suspectCapturedAddress(context, captures);
  },
};

function anchorOf(snapshot: Snapshot, { ip, owner, publishers }: CapturedAddress): string {
  const service = publishers[0]?.service;
  const setByHand = service?.externalIps?.some(({ value }) => value === ip);
  const isNodes = owner !== undefined || service === undefined;
  if (isNodes && !setByHand && handledByServiceLb(snapshot, service)) return SERVICELB;
  return service ? serviceSubject(service) : formatIp(ip);
}

function isHarmful(snapshot: Snapshot, capture: CapturedAddress): boolean {
  if (capture.bindings.some(({ host }) => host !== capture.owner)) return true;
  if (capture.bindings.length === 0 && !ipvsInUse(snapshot)) return false;
  if (locksItselfOut(snapshot, capture) || presumedBinders(snapshot, capture).length > 0)
    return true;

  const peersUnseen = !snapshot.listing("nodes") && peersOf(snapshot, capture).length === 0;
  const cutOff = reported(snapshot, "nodes-not-ready", "node-cannot-reach-node").length > 0;
  return peersUnseen && (cutOff || hasOtherMachines(snapshot) || capture.apiPort !== undefined);
}

function hasOtherMachines(snapshot: Snapshot): boolean {
  return snapshot.configs("kubekey").some((config) => valuesIn(config, "machine-addresses")[1]);
}

function peersOf(snapshot: Snapshot, { owner }: CapturedAddress): Host[] {
  return snapshot.hosts.filter((host) => host.isNode && host !== owner);
}

/** The peers whose addresses were not captured. One that lacks it is not affected, or was mended. */
function presumedBinders(snapshot: Snapshot, capture: CapturedAddress): Host[] {
  const scope = { family: familyOf(capture.ip), device: "kube-ipvs0" };
  return peersOf(snapshot, capture).filter((host) => {
    const listing = host.listing("addresses", scope);
    const [publisher] = capture.publishers;
    return !listing || (publisher !== undefined && changedSince(publisher.at, listing));
  });
}

/** Releases 1.26 to 1.27.1 reject non-Service traffic to a bound address, and bind a node's own. */
function locksItselfOut(snapshot: Snapshot, { ip, owner, bindings }: CapturedAddress): boolean {
  if (!owner) return false;
  if (guardedBy(owner, ip)) return true;

  const version = clusterVersion(snapshot)?.value ?? "";
  const unseen = !owner.listing("addresses", { family: familyOf(ip), device: "kube-ipvs0" });
  const bindsOwn =
    bindings.some(({ host }) => host === owner) || (unseen && bindsOwnAddresses(snapshot));
  return bindsOwn && atLeast(version, "1.26") === true;
}

/** With no Service and no kernel state to go by, k3s's defaults still tell what will happen. */
function predictFromServiceLb(context: RuleContext, nodes: readonly CapturedAddress[]): void {
  const { snapshot } = context;
  const ipvs = ipvsInUse(snapshot);
  const balancer = serviceLb(snapshot);
  if (!ipvs || !balancer?.on) return;

  const shown = snapshot.listing("services") || snapshot.service("kube-system", "traefik");
  const hasTraefik =
    !shown && !disabledInK3s(snapshot, "traefik") && snapshot.configs("k3s").length > 0;
  const harmful = hasTraefik ? nodes.filter((node) => isHarmful(snapshot, node)) : [];
  if (harmful.length > 0) {
    context.report(faultOf(snapshot, SERVICELB, harmful));
    return;
  }
  const why =
    "ServiceLB is on under IPVS. As soon as the cluster has a LoadBalancer Service and a second node, the nodes will bind each other's addresses.";
  context.latent(SERVICELB, why, [ipvs, balancer]);
}

function faultOf(snapshot: Snapshot, anchor: string, captures: readonly CapturedAddress[]): Fault {
  const byServiceLb = anchor === SERVICELB;
  const services = unique(
    captures.flatMap(({ publishers }) => publishers.map(({ service }) => service)),
  );
  const seen = captures.flatMap((capture) => {
    return capture.bindings.map(({ host }) => host).filter((host) => host !== capture.owner);
  });
  const presumed = captures.flatMap((capture) => presumedBinders(snapshot, capture));
  const binders = unique([...seen, ...presumed]).map(({ name }) => name);
  const lockedOut = captures.filter((capture) => locksItselfOut(snapshot, capture));
  const owners = captures.map(({ owner }) => owner?.name).filter(isDefined);

  const confirmed = seen.length > 0 || lockedOut.some(({ bindings }) => bindings.length > 0);
  const nodes = unique([
    ...binders,
    ...lockedOut.map(({ owner }) => owner?.name).filter(isDefined),
  ]);
  const involved = new Set([...nodes, ...owners]);

  return {
    anchor,
    variant: byServiceLb ? "servicelb" : services.length > 0 ? "external-ip" : undefined,
    severity: "critical",
    confidence: confirmed ? "confirmed" : "likely",
    title: titleOf(captures, binders, lockedOut),
    summary: sentences(
      originOf(captures, services, byServiceLb),
      "In IPVS mode, kube-proxy binds every Service address to kube-ipvs0 on every node.",
      (binders.length > 0 || lockedOut.length === 0) && effectOn(binders, captures),
      lockedOut.length > 0 &&
        "From release 1.26 it also rejects new connections to a bound address on any port that is not a Service's, so the owner itself turns away ssh and kubectl.",
    ),
    nodes,
    subjects: [
      ...services.slice(0, 10).map(serviceSubject),
      ...captures.map(({ ip }) => formatIp(ip)),
    ],
    evidence: evidenceOf(snapshot, captures, byServiceLb),
    fix: releaseAddresses(snapshot, { captures, services, byServiceLb, node: nodes[0] }),
    isCauseOf: (effect) => effect.nodes.some((node) => involved.has(node)),
    explains: (check) => touches(check, involved),
  };
}

function titleOf(
  captures: readonly CapturedAddress[],
  binders: readonly string[],
  lockedOut: readonly CapturedAddress[],
): string {
  const addresses = describeAddresses(captures);
  if (binders.length === 0 && lockedOut.length > 0) {
    return `kube-proxy takes ${addresses} for a Service's address, and rejects everything else sent to it`;
  }
  const owners = unique(
    captures.map(
      ({ owner, isNodes }) =>
        owner?.name ?? (isNodes ? "one of the machines" : "the control plane"),
    ),
  );
  if (owners.length > 1 && owners.every((owner) => binders.includes(owner))) {
    return "The nodes cannot reach each other, because each holds the others' addresses on kube-ipvs0";
  }
  const who = binders.length > 0 ? listOf(binders, 2) : "The other nodes";
  return `${who} cannot reach ${listOf(owners, 2)}, because ${agree(binders, "it holds", "they hold")} ${addresses} on kube-ipvs0`;
}

function originOf(
  captures: readonly CapturedAddress[],
  services: readonly Service[],
  byServiceLb: boolean,
): string {
  const addresses = describeAddresses(captures);
  const names = listOf(services.map(qualifiedName));
  if (byServiceLb) {
    const which = names || "every LoadBalancer Service, such as the bundled Traefik";
    return `ServiceLB publishes ${addresses} as the external ${agree(captures, "address", "addresses")} of ${which}.`;
  }
  const who = names ? `The Service ${names}` : "A Service that was not captured";
  return `${who} has ${addresses} as its external ${agree(captures, "address", "addresses")}.`;
}

function effectOn(binders: readonly string[], captures: readonly CapturedAddress[]): string {
  const who = binders.length > 0 ? listOf(binders) : "the other nodes";
  const api = captures.find(
    ({ apiPort, owner }) => apiPort !== undefined || owner?.node?.controlPlane,
  );
  return sentences(
    `So on ${who}, packets for ${agree(captures, "that address", "a peer's address")} are delivered locally and never leave the machine. That goes for replies too, so traffic fails in both directions.`,
    api &&
      `Connections to the apiserver at ${formatIp(api.ip)} are refused there, while machines outside the cluster reach it as before.`,
  );
}

function evidenceOf(
  snapshot: Snapshot,
  captures: readonly CapturedAddress[],
  byServiceLb: boolean,
): Citation[] {
  const addresses = new Set<Ip | undefined>(captures.map(({ ip }) => ip));
  const refusal = snapshot.messages("connection-refused").find(({ ip }) => addresses.has(ip));

  const perAddress = captures.slice(0, 3).flatMap((capture) => {
    const foreign = capture.bindings.filter(({ host }) => host !== capture.owner);
    const bindings = (foreign.length > 0 ? foreign : capture.bindings).slice(0, 2);
    const publishers = uniqueBy(capture.publishers, ({ service }) => service).slice(0, 1);
    return [
      ...bindings.map(({ host, at }) => cite(at, `${host.name} takes it for a Service address`)),
      ...publishers.map(({ service, at }) => cite(at, `published for ${qualifiedName(service)}`)),
      capture.citation,
    ];
  });
  return [
    ...perAddress.slice(0, 9),
    ...[ipvsInUse(snapshot), byServiceLb ? serviceLb(snapshot) : undefined].filter(isDefined),
    ...citeIf(refusal, "the node is talking to itself"),
  ];
}
