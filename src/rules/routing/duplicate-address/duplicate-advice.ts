import {
  type Citation,
  type Command,
  cite,
  type Fault,
  type FixStep,
  formatIp,
  type Ip,
  isDefined,
  type Lease,
  leadsTo,
  listOf,
  proxiedAt,
  qualifiedName,
  run,
  type Snapshot,
  sentences,
  sh,
  unique,
  virtualAddresses,
} from "../../kit/index.ts";
import { registeredTwice } from "./duplicate-holders.ts";

type Variant = "keepalived" | "kube-vip-leases" | "kube-vip" | "node-address" | "unknown";

const EXPLANATIONS: Record<Variant, string> = {
  keepalived:
    "keepalived manages it, and each instance acts as master, as happens when they do not hear each other's VRRP advertisements.",
  "kube-vip-leases":
    "kube-vip holds one election for the control plane and another for Services. Both use this address, and different nodes won them.",
  "kube-vip": "kube-vip manages it, and should keep it on the leader alone.",
  "node-address": "Each of these nodes uses it as its own address.",
  unknown: "",
};

const VRRP = 112;

export function showAddress(ip?: Ip): Command {
  return {
    on: "each node, at the same moment",
    command: ip === undefined ? "ip addr" : sh`ip -o addr show to ${formatIp(ip)}`,
  };
}

export function splitLeases(snapshot: Snapshot): Lease[] {
  const leases = snapshot
    .facts("lease")
    .filter(({ name, holder }) => holder && /^plndr-(cp|svcs)-lock$/.test(name));
  return unique(leases.map(({ holder }) => holder)).length > 1 ? leases : [];
}

function causeOf(snapshot: Snapshot, ip: Ip): Variant {
  const manager = virtualAddresses(snapshot).get(ip)?.manager;
  if (manager === "keepalived") return manager;
  if (splitLeases(snapshot).length > 0) return "kube-vip-leases";
  if (manager) return manager;
  if (registeredTwice(snapshot).has(ip)) return "node-address";

  const named = snapshot.claims("balancer").map(({ name }) => name);
  if (named.includes("keepalived") || snapshot.messages("vrrp-state").length > 0)
    return "keepalived";
  return named.includes("kube-vip") ? "kube-vip" : "unknown";
}

export function faultOf(
  snapshot: Snapshot,
  ip: Ip,
  places: string,
  evidence: readonly Citation[],
  holders: readonly string[] = [],
): Fault {
  const address = formatIp(ip);
  const cause = causeOf(snapshot, ip);
  const services = proxiedAt(snapshot, ip).map(qualifiedName);
  const leases = cause === "kube-vip-leases" ? splitLeases(snapshot) : [];
  const vrrpDrop = cause === "keepalived" ? droppedVrrp(snapshot) : undefined;

  return {
    anchor: address,
    variant: cause === "unknown" ? undefined : cause,
    severity: "error",
    confidence: "likely",
    title: `Several machines answer for ${address}`,
    summary: sentences(
      `${address} is held by ${places}.`,
      EXPLANATIONS[cause],
      vrrpDrop && "A firewall rule drops VRRP.",
      services.length > 0 && `It is the address of ${listOf(services)}.`,
      "Clients reach whichever machine they heard from last, and their connections are reset each time that changes.",
    ),
    nodes: [],
    subjects: [address],
    evidence: [
      ...evidence,
      ...leases.map((lease) => cite(lease, `${lease.holder} won this election`)),
      ...[vrrpDrop, virtualAddresses(snapshot).get(ip)].filter(isDefined),
    ],
    fix: {
      steps: stepsFor(cause, address, holders, vrrpDrop !== undefined),
      verify: { ...showAddress(ip), expect: "Only one machine prints a line." },
    },
    explains: (check) => leadsTo(check, new Set([ip])),
  };
}

function droppedVrrp(snapshot: Snapshot): Citation | undefined {
  for (const table of snapshot.facts("firewall-table")) {
    const chain = table.name === "filter" ? table.chain("INPUT") : undefined;
    const index = chain?.rules.findIndex(({ matches, actions }) => {
      const isVrrp = matches.some((match) => {
        return (
          match.type === "field" &&
          match.field === "protocol" &&
          !match.negated &&
          match.values.includes(VRRP)
        );
      });
      return isVrrp && actions.some(({ type }) => type === "drop" || type === "reject");
    });
    if (chain && index !== undefined && index >= 0)
      return cite(chain.locate(index), "drops keepalived's advertisements");
  }
  return undefined;
}

const ACCEPT_VRRP = run`iptables -I INPUT -p 112 -j ACCEPT`;

/** The peers hear each other again, and one keeps the address. Which one is not known. */
function election(holders: readonly string[], address: string): FixStep["effect"] {
  return holders.map((node, index) => {
    const command = index === 0 ? [ACCEPT_VRRP] : [ACCEPT_VRRP, run`ip addr flush to ${address}`];
    return { type: "node-command", node, command };
  });
}

function stepsFor(
  cause: Variant,
  address: string,
  holders: readonly string[],
  dropsVrrp: boolean,
): FixStep[] {
  const remove: FixStep = {
    text: "On the machine that should not have it, remove the address. Connections through that machine are cut.",
    command: run`ip addr flush to ${address}`,
    disruptive: true,
  };
  switch (cause) {
    case "keepalived":
      return [
        {
          text: "On each keepalived host, accept VRRP, and make that permanent in whatever manages the firewall. The backup then gives up the address within seconds.",
          command: ACCEPT_VRRP,
          nodes: holders.length > 0 ? holders : undefined,
          // Without a rule that drops VRRP, something else keeps the peers apart.
          effect: dropsVrrp && holders.length > 0 ? election(holders, address) : undefined,
        },
        {
          text: "If it does not, check that virtual_router_id and authentication are equal on all peers, and set unicast_peer where the network carries no multicast.",
        },
      ];
    case "kube-vip-leases":
      return [
        {
          text: `Give the Services an address of their own, and leave ${address} to the control plane. Clients of those Services must move to it.`,
          disruptive: true,
        },
        remove,
      ];
    case "kube-vip":
      return [{ text: "Find the leader.", command: "kubectl -n kube-system get lease" }, remove];
    case "node-address":
      return [
        {
          text: "Give each machine an address of its own, and make it that node's node-ip. Then restart the service that holds its kubelet, on one machine at a time.",
          disruptive: true,
        },
      ];
    case "unknown":
      return [
        {
          text: "Find what adds the address on each machine (keepalived, kube-vip, netplan or DHCP), and leave one owner.",
        },
        remove,
      ];
  }
}
