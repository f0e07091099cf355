import {
  AFFECTED_NODE,
  APISERVER_PORT,
  citeIf,
  disableServiceLb,
  type Fix,
  type FixStep,
  familyOf,
  formatIp,
  formatPrefix,
  hostPrefix,
  type Ip,
  ipvsInUse,
  isDefined,
  isLoopback,
  kubectlFor,
  leaveIpvs,
  mayUseIpvs,
  namesOf,
  nodeNames,
  oneOf,
  patchOf,
  qualifiedName,
  type RuleContext,
  raised,
  reported,
  restartProxyLocally,
  run,
  runningProxyMode,
  runOn,
  type Service,
  type Snapshot,
  sentences,
  sh,
  withEffect,
  withKubectl,
} from "../../kit/index.ts";
import type { CapturedAddress } from "./captured-addresses.ts";

const WITHOUT_SERVICELB =
  "Without ServiceLB, LoadBalancer Services need a balancer with spare addresses, such as MetalLB or kube-vip. Disabling only Traefik lasts until the next such Service.";

interface Situation {
  readonly captures: readonly CapturedAddress[];
  readonly services: readonly Service[];
  readonly byServiceLb: boolean;
  /** A node that has bound a peer's address. */
  readonly node?: string;
}

export function releaseAddresses(snapshot: Snapshot, situation: Situation): Fix {
  const { captures, services, byServiceLb, node = AFFECTED_NODE } = situation;
  const shown = captures.find(({ owner }) => owner?.name !== node) ?? captures[0];
  const ips = captures.map((capture) => capture.ip);
  const withdrawal = { type: "withdraw-addresses", services, ips } as const;
  const freeAddresses: FixStep[] = [
    ...(byServiceLb
      ? withEffect(disableServiceLb(snapshot, WITHOUT_SERVICELB), withdrawal)
      : [moveService(services[0], ips)]),
    // In the model, every kube-proxy learns of the change.
    ...withEffect(freeCutOffNodes(snapshot, captures, shown)),
  ];
  const changeMode = [{ text: "Keep the addresses, and leave IPVS mode." }, ...leaveIpvs(snapshot)];
  const last = forgetNeighbours(snapshot, ips);
  const command = sh`ip addr show dev kube-ipvs0 to ${formatIp(shown?.ip ?? 0)}`;
  return {
    ...oneOf([...freeAddresses, ...last], [...changeMode, ...last]),
    verify: { on: node, command, expect: "No address is listed, also a minute later." },
  };
}

/** Once a node reaches the apiserver again, its kube-proxy releases the other addresses. */
function freeCutOffNodes(
  snapshot: Snapshot,
  captures: readonly CapturedAddress[],
  shown: CapturedAddress | undefined,
): FixStep[] {
  const ofApiservers = captures.filter(
    ({ apiPort, owner }) => apiPort || owner?.node?.controlPlane,
  );
  const freed = ofApiservers.length > 0 ? ofApiservers : [shown].filter(isDefined);
  const cutOff = namesOf(
    freed.flatMap(({ bindings, owner }) => bindings.filter(({ host }) => host !== owner)),
  );
  const remove: FixStep = {
    text: "A node that is cut off from the apiserver cannot learn of the change. There, remove each captured address by hand. Then restart kube-proxy or reboot straight away, or its next sync binds them again.",
    command: freed.map(({ ip }) => run`ip addr del ${formatPrefix(hostPrefix(ip))} dev kube-ipvs0`),
    nodes: cutOff.length > 0 ? cutOff : undefined,
  };
  return cutOff.length > 0 ? [remove, ...restartProxyLocally(snapshot, cutOff)] : [remove];
}

/** A wrong entry does not expire while traffic gets through by way of the wrong node. */
function forgetNeighbours(snapshot: Snapshot, ips: readonly Ip[]): FixStep[] {
  // IPv6 speaks only for the addresses of the device that is asked.
  if (ips.every((ip) => familyOf(ip) === 6)) return [];
  const command = run`ip neigh flush all`;
  const flush: FixStep = {
    text: "A node that held a peer's address may have given it out as its own in ARP. Once no node holds one, make every node ask again.",
    command,
    // Elsewhere the model holds no entry that could be wrong.
    effect: snapshot.hosts
      .filter((host) => host.isNode && host.listing("neighbours", { family: 4 }))
      .map(({ name }) => ({ type: "node-command", node: name, command: [command] })),
  };
  return runOn(nodeNames(snapshot), [flush]);
}

function moveService(service: Service | undefined, ips: readonly Ip[]): FixStep {
  const advice =
    "an address that no machine has, or expose it through a NodePort or hostNetwork instead";
  if (!service) {
    const text = `Find the Service that lists the address under EXTERNAL-IP. Give it ${advice}.`;
    return { text, command: "kubectl get services -A", disruptive: true };
  }
  const listed = service.externalIps?.map(({ value }) => value) ?? [];
  const kept = listed.filter((ip) => !ips.includes(ip));
  if (kept.length < listed.length && !service.addressesHidden && !service.isManifest) {
    const { name, namespace } = service;
    const patch = { spec: { externalIPs: kept.length > 0 ? kept.map(formatIp) : null } };
    return {
      text: `Take the address out of the externalIPs of ${qualifiedName(service)}, also in its chart or manifest. Give it ${advice}.`,
      command: patchOf({ type: "Service", name, namespace }, patch),
      disruptive: true,
    };
  }
  return {
    effect: [{ type: "withdraw-addresses", services: [service], ips }],
    text: `Give ${qualifiedName(service)} ${advice}. If the address came from a pool, take it out of the pool too.`,
    command: `${kubectlFor(service)} ${sh`edit service ${service.name}`}`,
    disruptive: true,
  };
}

/** The typical report: after a Service is deployed, only the nodes lose the apiserver. */
export function suspectCapturedAddress(
  context: RuleContext,
  harmless: readonly CapturedAddress[],
): void {
  const { snapshot } = context;
  const ruledOut =
    snapshot.listing("services") && snapshot.listing("nodes") && harmless.length === 0;
  if (ruledOut || !mayUseIpvs(snapshot)) return;

  const refusal = snapshot.messages("connection-refused").find(({ port, ip }) => {
    return port === APISERVER_PORT && (ip === undefined || !isLoopback(ip));
  });
  const cutOff = [
    ...citeIf(refusal, "refused, not timed out"),
    ...reported(snapshot, "node-cannot-reach-node", "nodes-not-ready"),
  ];
  const shared = [
    ...reported(snapshot, "node-address-as-service-address"),
    ...harmless
      .flatMap(({ publishers }) => citeIf(publishers[0]?.at, "a node's address"))
      .slice(0, 1),
  ];
  const hints = reported(
    snapshot,
    "after-service-deployed",
    "works-in-iptables-mode",
    "reachable-from-elsewhere",
  );
  const ipvs = ipvsInUse(snapshot);
  if (cutOff.length === 0 || (!ipvs && shared.length + hints.length === 0)) return;

  context.suspect({
    strength: raised(
      ipvs ? "moderate" : "weak",
      shared.length > 0,
      hints.length > 0,
      hints.length > 1,
    ),
    why: sentences(
      ipvs
        ? "Nodes lose the control plane or each other, and kube-proxy is in IPVS mode."
        : "Nodes lose the control plane or each other, and kube-proxy's mode was not shown.",
      shared.length > 0 && "A node's address seems to serve as a Service's external address.",
      "IPVS mode binds every external address to kube-ipvs0 on every node, so a node that dials that address reaches itself and is refused.",
      "If so, give the Service an address that no machine has, or use iptables mode.",
    ),
    collect: [
      { on: "a node that is cut off", command: "ip addr show dev kube-ipvs0" },
      withKubectl("kubectl get services -A; kubectl get nodes -o wide"),
      ...(ipvs ? [] : [runningProxyMode()]),
    ],
    evidence: [...shared, cutOff[0], ipvs, ...hints].filter(isDefined),
  });
}
