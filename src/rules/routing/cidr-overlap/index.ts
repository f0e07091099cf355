import {
  administration,
  agree,
  apiserverEndpoints,
  assignedRanges,
  bridgeSubnets,
  cite,
  contains,
  type Fault,
  type Fix,
  type FixStep,
  formatIp,
  formatNetwork,
  formatPrefix,
  groupBy,
  type Host,
  type Ip,
  installer,
  isSubjectOfPaste,
  listOf,
  lossSymptoms,
  namesOf,
  networkPlugin,
  nodeAddresses,
  oneOf,
  overlaps,
  ownAddresses,
  type Prefix,
  parseIp,
  parseIpPort,
  pluginOf,
  podRanges,
  type Rule,
  reportedPodRanges,
  type Snapshot,
  type Stated,
  sentences,
  serviceRanges,
  settingsOf,
  shadowedRoutes,
  stated,
  straysOn,
  unique,
  uniqueBy,
  withKubectl,
} from "../../kit/index.ts";
import { suspectOverlap } from "./overlap-leads.ts";
import { shadowFault } from "./shadow-fault.ts";

interface Machine extends Stated<Ip> {
  readonly host?: Host;
}

interface Range extends Stated<Prefix> {
  /** Why it is assumed, when no captured setting states it. */
  readonly basis?: string;
}

type RangeKind = "pod" | "Service";

/** Pods that are certainly on the host's network. A name such as etcd-0 only suggests it. */
const SURELY_ON_HOST =
  /^(kube-(proxy|apiserver|scheduler|controller-manager|flannel|router)|calico-node|canal|weave-net)-/;
/** 10.42.0.0/16 and 10.43.0.0/16. */
const K3S_DEFAULTS = {
  "cluster-cidr": { ip: 0x0a2a0000, length: 16 },
  "service-cidr": { ip: 0x0a2b0000, length: 16 },
};
const CARD = /^(eth|en[opsx]|em\d|bond|team|wl)/;

export const cidrOverlap: Rule = {
  id: "cidr-overlap",
  title: "The pod or Service range overlaps another network",
  page: {
    meaning:
      "The pod range, the Service range and the networks that the nodes are on have to be distinct. A node address inside the pod range is taken for a pod's, so traffic to it is not masqueraded or is routed into the overlay. A Docker network or a VPN route inside the range captures the pods' traffic.",
    established:
      "A node's address lies in the pod or Service range, or those two overlap. Or a route lookup on a node shows that a route of Docker or a VPN, in any table, wins over the route to some pods or to another node.",
    wrongWhen:
      "Cloud plugins give pods addresses from the nodes' network on purpose. Bridge and tunnel addresses belong in the pod range. A wider VPN route is harmless while the pod routes win, and so is a VPN that carries the pod network.",
    fix: "Move the Docker network or narrow the VPN's route. If the cluster's own range is at fault, Calico can migrate to a new pool; otherwise rebuild with another range.",
  },
  anchor: "the route that captures the traffic, else the overlapping range",
  needs: ["nodes", "routes"],
  variants: [
    "nodes-in-pod-range",
    "nodes-in-service-range",
    "pod-and-service-range",
    "vpn",
    "container-bridge",
  ],

  check(context) {
    const { snapshot, report } = context;
    for (const [anchor, shadows] of groupBy(shadowedRoutes(snapshot), ({ route }) =>
      formatNetwork(route.to),
    )) {
      if (shadows[0]) report(shadowFault(anchor, shadows[0], shadows));
    }

    const pods = orDefault(snapshot, rangesInUse(snapshot), "cluster-cidr");
    const given = uniqueBy(serviceRanges(snapshot), ({ value }) => formatNetwork(value));
    const services = orDefault(snapshot, given, "service-cidr");
    const machines = machineAddresses(snapshot);
    for (const [kind, ranges] of [
      ["pod", pods],
      ["Service", services],
    ] as const) {
      const holding = groupBy(machines, ({ value }) =>
        ranges.find((range) => contains(range.value, value)),
      );
      for (const [range, inside] of holding)
        if (range) report(machineFault(snapshot, kind, range, inside));
    }
    for (const range of services) {
      const pod = pods.find(({ value }) => overlaps(value, range.value));
      if (pod) report(rangesFault(snapshot, pod, range));
    }
    suspectOverlap(context, [...pods, ...services], pods.length === 0 ? machines : []);
  },
};

/** A k3s or RKE2 server that is told no range takes its own, which is cited by its settings. */
function orDefault(
  snapshot: Snapshot,
  ranges: readonly Range[],
  key: keyof typeof K3S_DEFAULTS,
): readonly Range[] {
  const configs = [...snapshot.configs("k3s"), ...snapshot.configs("rke2")];
  const server = configs.find(({ role, whole }) => role === "server" && whole);
  const isUnset =
    server && ranges.length === 0 && !configs.some(({ settings }) => settings.has(key));
  return isUnset
    ? [{ ...stated(server, K3S_DEFAULTS[key]), basis: `sets no ${key}, so the default applies` }]
    : ranges;
}

function rangesInUse(snapshot: Snapshot): readonly Range[] {
  const plugin = networkPlugin(snapshot)?.value;
  const ipam = settingsOf(snapshot, "cilium", "ipam")[0]?.value ?? "";
  if (pluginOf(snapshot)?.routedByCloud || /^(eni|azure|alibabacloud|delegated-plugin)$/.test(ipam))
    return [];

  const pools = snapshot.facts("address-pool").filter(({ owner }) => owner === "calico");
  const retired = new Set(
    pools
      .filter(({ disabled }) => disabled)
      .flatMap(({ ranges }) => ranges ?? [])
      .map(({ line }) => line),
  );
  const given = podRanges(snapshot).filter(({ component, source, line, value }) => {
    if (pools.length > 0)
      return (
        pools.some((pool) => pool.source === source) && component === "calico" && !retired.has(line)
      );
    // Cilium's default pool is all of 10.0.0.0/8, of which it uses only the first few /24s.
    const isVast =
      component === "cilium" && value.length <= 8 && lossSymptoms(snapshot).length === 0;
    return !isVast && (component !== "kube-proxy" || plugin === "flannel" || plugin === "calico");
  });
  return [
    ...given,
    ...(podRanges(snapshot).length > 0 ? [] : presumedRanges(snapshot)),
    ...snapshot.hosts.flatMap((host) => assignedRanges(snapshot, host)),
  ];
}

/** For when no setting was captured. In a managed cluster, pods may be meant to share the nodes' network. */
function presumedRanges(snapshot: Snapshot): Range[] {
  const tool = installer(snapshot)?.value;
  if (administration(snapshot).managed) return [];

  const said = reportedPodRanges(snapshot).map((range) => ({ ...range, basis: "as reported" }));
  const usual = K3S_DEFAULTS["cluster-cidr"];
  const bridge = snapshot.hosts
    .flatMap(bridgeSubnets)
    .find(({ value }) => contains(usual, value.ip));
  if (said.length > 0 || tool !== "k3s" || !bridge) return said;
  return [{ ...stated(bridge, usual), basis: "the pods are in k3s's default range" }];
}

function machineAddresses(snapshot: Snapshot): Machine[] {
  const ofNodes = snapshot.hosts.flatMap((host) => {
    const registered = nodeAddresses(snapshot, host).filter(({ value }) => {
      const pods = snapshot.podsAt(value);
      const isListed = host.node?.internalIps?.some((address) => address.value === value);
      return (
        isListed ||
        pods.length === 0 ||
        pods.some(({ name, hostNetwork }) => hostNetwork ?? SURELY_ON_HOST.test(name))
      );
    });
    const isNode = host.isNode || isSubjectOfPaste(snapshot, host);
    const onCards = ownAddresses(host).filter(({ device }) => isNode && CARD.test(device));
    const viaCards = host.facts("route").flatMap((route) => {
      const isCard =
        isNode && route.protocol === "kernel" && CARD.test(route.nextHops[0]?.device ?? "");
      return isCard && route.preferredSource !== undefined
        ? [stated(route, route.preferredSource)]
        : [];
    });
    return [...registered, ...onCards.map((at) => stated(at, at.ip)), ...viaCards].map((at) => ({
      ...at,
      host,
    }));
  });
  const configured = settingsOf(
    snapshot,
    "kubeadm",
    "control-plane-endpoint",
    "apiserver-advertise-address",
  ).flatMap((at) => {
    const ip = parseIp(at.value) ?? parseIpPort(at.value)?.ip;
    return ip ? [stated(at, ip)] : [];
  });
  const serving = apiserverEndpoints(snapshot).map((at) => stated(at, at.ip));
  return uniqueBy<Machine>([...ofNodes, ...configured, ...serving], ({ value }) => value);
}

function machineFault(
  snapshot: Snapshot,
  kind: RangeKind,
  range: Range,
  inside: readonly Machine[],
): Fault {
  const network = formatNetwork(range.value);
  const written = formatPrefix(range.value);
  const nodes = namesOf(inside);
  const addresses = inside.map(
    ({ value, host }) => `${formatIp(value)}${host ? ` (${host.name})` : ""}`,
  );
  const symptoms = lossSymptoms(snapshot);

  return {
    anchor: network,
    variant: `nodes-in-${kind.toLowerCase()}-range`,
    severity: "error",
    confidence: range.basis ? "likely" : "confirmed",
    title: `The ${kind} range ${network} contains the nodes' own addresses`,
    summary: sentences(
      `${listOf(addresses)} ${agree(addresses, "lies", "lie")} inside the ${kind} range ${network}${written === network ? "" : `, which is what ${written} means`}.`,
      kind === "pod"
        ? "A pod's traffic to such an address counts as traffic between pods, so it is not masqueraded and its replies go astray; pods typically cannot reach the apiserver while their node can. A pod can also be given the address of a real machine."
        : "A Service can be given the address of a real machine, and then takes its traffic on every node.",
    ),
    nodes,
    subjects: unique([network, written, ...inside.map(({ value }) => formatIp(value))]),
    evidence: [
      cite(range, range.basis ?? `the ${kind} range`),
      ...inside.slice(0, 6).map((at) => cite(at, "a machine's address, inside that range")),
      ...symptoms.slice(0, 1),
    ],
    fix: renumber(snapshot, kind, network),
    explains: (check) => straysOn(check, nodes),
  };
}

function rangesFault(snapshot: Snapshot, pod: Range, service: Range): Fault {
  const [pods, services] = [formatNetwork(pod.value), formatNetwork(service.value)];
  return {
    anchor: services,
    variant: "pod-and-service-range",
    severity: "error",
    confidence: pod.basis || service.basis ? "likely" : "confirmed",
    title: `The pod range ${pods} overlaps the Service range ${services}`,
    summary: `Pods get addresses from ${pods} and Services from ${services}, and neither allocator knows of the other. Once a pod and a Service share an address, kube-proxy sends the pod's traffic to the Service's backends.`,
    nodes: [],
    subjects: unique([pods, services, formatPrefix(pod.value), formatPrefix(service.value)]),
    evidence: [cite(pod, "the pod range"), cite(service, "the Service range")],
    fix: renumber(snapshot, "pod", pods),
  };
}

function renumber(snapshot: Snapshot, kind: RangeKind, network: string): Fix {
  const isCalico = kind === "pod" && networkPlugin(snapshot)?.value === "calico";
  const migrate: FixStep = {
    text: `Add a Calico IPPool with that range, set disabled: true on the pool ${network}, put the new range in kube-proxy's clusterCIDR, and recreate every pod.`,
    disruptive: true,
  };
  const rebuild: FixStep = {
    text: `Rebuild the cluster with that ${kind} range${kind === "pod" ? ", and give the network plugin the same one. A Node's podCIDR cannot be changed" : ". Existing Services cannot change their cluster IPs"}.`,
    disruptive: true,
  };
  const command =
    kind === "pod" ? "kubectl get nodes,pods -A -o wide" : "kubectl get nodes,services -A -o wide";
  const choose: FixStep = {
    text: `Choose a ${kind} range that overlaps no network that the nodes or their clients use, nor the cluster's other range.`,
  };
  return {
    ...oneOf(isCalico ? [choose, migrate] : undefined, [choose, rebuild]),
    verify: {
      ...withKubectl(command),
      expect: `No ${kind} has an address in ${network}, unless it uses the host's network.`,
    },
  };
}
