import {
  type Citation,
  capturedApart,
  cite,
  citeIf,
  formatIp,
  groupBy,
  type Ip,
  isDefined,
  isEnabledIn,
  isGuestNatAddress,
  lastOccurrence,
  listOf,
  proxiedAt,
  type Rule,
  type RuleContext,
  reported,
  type Snapshot,
  type Strength,
  unique,
  virtualAddresses,
} from "../../kit/index.ts";
import { faultOf, showAddress, splitLeases } from "./duplicate-advice.ts";
import { type Holding, heldTwice, registeredTwice } from "./duplicate-holders.ts";

export const duplicateAddress: Rule = {
  id: "duplicate-address",
  title: "One address is up on two machines",
  page: {
    meaning:
      "Both machines answer for the address, so clients reach whichever they heard last, and connections are reset whenever that changes. It is usually a virtual address whose owners disagree on who leads.",
    established:
      "Confirmed when the address is on the cards of two machines, on a network that they share. Likely when two Ready Nodes register it, when several machines answer ARP for a control-plane address, or when kube-vip's two leases for one address have different holders.",
    wrongWhen:
      "Addresses on `kube-ipvs0`, `nodelocaldns`, `lo`, dummy devices and container bridges repeat by design, as do a hypervisor's NAT address (10.0.2.15) and an address announced by BGP. Captures from before and after a failover show it on both machines too.",
    fix: "keepalived: let VRRP (protocol 112) through between the peers. kube-vip: do not share one address between the control plane and Services. Otherwise renumber one machine.",
  },
  anchor: "the address",
  needs: ["addresses"],
  variants: ["keepalived", "kube-vip-leases", "kube-vip", "node-address"],

  check(context) {
    const { snapshot } = context;
    const duplicates = new Map([
      ...registeredTwice(snapshot),
      ...impliedByLeases(snapshot),
      ...heldTwice(snapshot),
    ]);
    for (const [ip, holders] of duplicates) {
      if (!announcedByBgp(snapshot, ip)) judge(context, ip, holders);
    }
    checkArpReplies(context, duplicates);
    suspectSplitBrain(context);
  },
};

function kubeVipSets(snapshot: Snapshot, key: string): boolean {
  return snapshot.configs("kube-vip").some((config) => isEnabledIn(config, key));
}

function announcedByBgp(snapshot: Snapshot, ip: Ip): boolean {
  const isKubeVips =
    virtualAddresses(snapshot).get(ip)?.manager === "kube-vip" ||
    proxiedAt(snapshot, ip).length > 0;
  const routed = kubeVipSets(snapshot, "bgp_enable") || kubeVipSets(snapshot, "vip_routingtable");
  return isKubeVips && routed && !kubeVipSets(snapshot, "vip_arp");
}

/** Split leases are normal, unless a Service has the control plane's address too. */
function impliedByLeases(snapshot: Snapshot): [Ip, Holding[]][] {
  const holders = splitLeases(snapshot).flatMap(({ source, line, holder = "" }) => {
    const host = snapshot.host(holder);
    const wasCaptured = host?.listing("addresses", { family: 4 });
    return wasCaptured ? [] : [{ source, line, host: host ?? { name: holder } }];
  });
  if (holders.length < 2) return [];
  const dialled = snapshot.messages("control-plane-address").map(({ ip }) => ip);
  const shared = unique([
    ...virtualAddresses(snapshot).keys(),
    ...dialled.filter(isDefined),
  ]).filter((ip) => proxiedAt(snapshot, ip).length > 0);
  return shared.map((ip) => [ip, holders]);
}

function judge(
  { snapshot, report, suspect }: RuleContext,
  ip: Ip,
  holders: readonly Holding[],
): void {
  const address = formatIp(ip);
  const names = listOf(holders.map(({ host }) => host.name));
  const evidence = holders
    .slice(0, 6)
    .map((each) => cite(each, `${each.host.name} has ${address}`));
  const [first] = holders;

  if (isGuestNatAddress(ip)) {
    const why = `${names} all register ${address}, a hypervisor's NAT address, so the apiserver cannot tell their kubelets apart. Each needs --node-ip set to its address on the shared network.`;
    suspect({ strength: "moderate", why, collect: [showAddress()], evidence });
  } else if (first && holders.slice(1).every((other) => capturedApart(first, other))) {
    const why = `${address} was seen on ${names}, but at different times, so it may only have moved.`;
    suspect({ strength: "moderate", why, collect: [showAddress(ip)], evidence });
  } else {
    const places = holders.map(({ host, device }) =>
      device ? `${host.name} (${device})` : host.name,
    );
    const nodes = holders.map(({ host }) => host.name);
    report({
      ...faultOf(snapshot, ip, listOf(places), evidence, nodes),
      title: `${address} is up on ${names} at once`,
      confidence: holders.every(({ device }) => device) ? "confirmed" : "likely",
      nodes,
    });
  }
}

/** For a Service's address under IPVS, several replies are the mark of strictARP being off. */
function checkArpReplies(
  { snapshot, report, suspect }: RuleContext,
  known: ReadonlyMap<Ip, unknown>,
): void {
  for (const { ip, replies } of snapshot.facts("arp-probe")) {
    if (replies.length < 2 || known.has(ip)) continue;
    const macs = listOf(replies.map(({ mac }) => mac));
    const evidence = replies.slice(0, 4).map((reply) => cite(reply, "answers for it"));
    if (virtualAddresses(snapshot).has(ip) && proxiedAt(snapshot, ip).length === 0) {
      report(faultOf(snapshot, ip, `the machines at ${macs}`, evidence));
    } else {
      suspect({
        strength: "moderate",
        why: `${macs} all answer ARP for ${formatIp(ip)}.`,
        collect: [showAddress(ip)],
        evidence,
      });
    }
  }
}

function suspectSplitBrain({ snapshot, suspect }: RuleContext): void {
  const lead = (strength: Strength, why: string, evidence: readonly Citation[], ip?: Ip): void => {
    suspect({ strength, why, collect: [showAddress(ip)], evidence });
  };
  const [detected] = snapshot.messages("duplicate-address-detected");
  if (detected)
    lead("strong", "A machine found its address in use by another.", [cite(detected)], detected.ip);

  const seenEverywhere =
    snapshot.hosts.length > 1 &&
    snapshot.hosts.every((host) => host.listing("addresses", { family: 4 }));
  if (seenEverywhere) return;

  const logs = groupBy(snapshot.messages("vrrp-state"), ({ source }) => source.machine);
  const latest = [...logs.values()].map(
    (log) => log.toSorted((a, b) => lastOccurrence(b).line - lastOccurrence(a).line)[0],
  );
  const masters = latest.filter(isDefined).filter(({ name }) => name?.toUpperCase() === "MASTER");
  if (masters.length > 1) {
    lead(
      "compelling",
      "keepalived last entered the master state on more than one machine.",
      masters.map((each) => cite(lastOccurrence(each))),
    );
  }

  const symptoms = reported(
    snapshot,
    "address-on-two-nodes",
    "several-arp-replies",
    "connections-reset",
    "intermittent",
  );
  const leases = splitLeases(snapshot);
  const [vip] = virtualAddresses(snapshot);
  const mayShare = !vip || proxiedAt(snapshot, vip[0]).length > 0;
  if (leases.length > 0 && (symptoms.length > 0 || mayShare)) {
    const why =
      "kube-vip's control-plane and Service leases have different holders. If both use one address, it is up on both nodes.";
    lead(
      "compelling",
      why,
      leases.map((lease) => cite(lease)),
      vip?.[0],
    );
  }
  if (snapshot.claims("address-on-two-nodes").length > 0) {
    lead("strong", "One address is said to be on several machines.", symptoms, vip?.[0]);
  } else if (vip && symptoms.length > 0) {
    lead(
      "weak",
      `Connections that fail now and then fit ${formatIp(vip[0])} being up on two machines.`,
      [...symptoms, ...citeIf(vip[1])],
      vip[0],
    );
  }
}
