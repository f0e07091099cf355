import {
  AFFECTED_NODE,
  agree,
  cite,
  citeIf,
  contains,
  type Fix,
  firstComplaint,
  formatIp,
  formatPrefix,
  hasOwnNetwork,
  type Ip,
  isDefined,
  isOnStockBridge,
  isRuntimeConfig,
  lastOccurrence,
  listOf,
  type NodeFault,
  needsPodNetwork,
  networkPlugin,
  podRanges,
  qualifiedName,
  type Rule,
  type RuleContext,
  type RuntimeNetwork,
  reported,
  runtimeNetworks,
  type Snapshot,
  type Stated,
  sentences,
  sh,
  shownFailures,
  stated,
  unique,
  uniqueBy,
  withKubectl,
} from "../kit/index.ts";

const LIST_PODS = withKubectl("kubectl get pods -A -o wide");

export const cniConfigShadowed: Rule = {
  id: "cni-config-shadowed",
  title: "Pods are on the container runtime's own bridge, not on the cluster's network",
  page: {
    meaning:
      "CRI-O, podman and some containerd packages put a bridge network of their own in `/etc/cni/net.d`. A pod that starts while the runtime prefers that file gets an address from a range that every node uses for itself, so nothing on another node can reach it.",
    established:
      "Pods have addresses in `10.85.0.0/16`, `10.88.0.0/16` or the subnet of such a file, and either the cluster's pod range is another, or pods on two nodes share an address, or the file lies beside the cluster's own plugin.",
    wrongWhen:
      "The file alone is harmless while pods have cluster addresses. Its place in the sort order proves nothing, since a pod keeps the network that it started on. A cluster may really use one of these ranges for its pods or nodes.",
    fix: "Move the runtime's file out of `/etc/cni/net.d`, restart the runtime, and recreate the pods that have such addresses.",
  },
  anchor: "the node",
  needs: ["pods"],
  causes: [
    "cni-bridge-stale",
    "pod-route-missing",
    "cluster-cidr-mismatch",
    "service-no-endpoints",
  ],

  check(context) {
    const { snapshot } = context;
    const networks = runtimeNetworks(snapshot);
    for (const network of networks) {
      const strays = network.pods.map((pod) => ({ host: snapshot.host(pod.node ?? ""), pod }));
      context.reportByNode(strays, (_, all) => {
        return faultOf(snapshot, { ...network, pods: all.map(({ pod }) => pod) });
      });
    }
    if (networks.length === 0) suspectShadowing(context);
  },
};

function faultOf(snapshot: Snapshot, network: RuntimeNetwork): NodeFault {
  const { pods, twins, intended } = network;
  const range = formatPrefix(network.range);
  const plugin = networkPlugin(snapshot)?.value ?? "the cluster's network plugin";
  const configs = snapshot.facts("cni-config").filter(isRuntimeConfig);
  const file = configs.find((config) => config.file)?.file;
  const subnet = configs
    .flatMap(({ subnets = [] }) => subnets)
    .find(({ value }) => contains(network.range, value.ip));
  const twin = twins.find((each) => pods.includes(each));
  const nodes = unique(
    pods.map(({ node }) => node && (snapshot.host(node)?.name ?? node)).filter(isDefined),
  );
  const where = nodes.length > 0 ? ` on ${listOf(nodes, 2)}` : "";
  const examples = uniqueBy([...(twin ? twins.slice(0, 2) : []), ...pods], ({ name }) => name);
  const names = examples.map((pod) => `${qualifiedName(pod)} (${formatIp(pod.value)})`);

  return {
    severity: "error",
    confidence: twins.length > 0 || (intended && configs.length > 0) ? "confirmed" : "likely",
    title: `Pods${where} get addresses in ${range} from the container runtime's own bridge, not from ${plugin}`,
    summary: sentences(
      `${listOf(names)} ${agree(names, "is", "are")} in ${range}, the runtime's default network${file ? ` (${file})` : ""}${intended ? `, while the cluster's pods belong in ${formatPrefix(intended.value)}` : ""}.`,
      "Every node has that same range to itself and no other node routes to it, so these pods, and the Services in front of them, can be reached only from their own node.",
      twin &&
        `${formatIp(twin.value)} is even in use on ${listOf(unique(twins.map(({ node }) => node).filter(isDefined)))} at once.`,
    ),
    nodes,
    subjects: [range, ...(file ? [file] : [])],
    evidence: [
      ...examples.slice(0, 4).map((pod) => cite(pod, "an address from the runtime's bridge")),
      ...citeIf(subnet, "the runtime's own range"),
      ...citeIf(configs[0], "the runtime's own network"),
      ...citeIf(intended, "the cluster's pod range"),
    ],
    fix: fixOf(network, file),
    explains: needsPodNetwork,
  };
}

function fixOf({ pods, range }: RuntimeNetwork, file: string | undefined): Fix {
  const pod = pods.find(({ namespace }) => namespace);
  return {
    steps: [
      {
        text: "On every node, move the runtime's network out of /etc/cni/net.d, and keep it out of the node's image.",
        command: file
          ? sh`mv ${`/etc/cni/net.d/${file}`} /root/`
          : "ls /etc/cni/net.d | grep -E 'crio|podman|containerd-net'",
      },
      {
        text: "On one node at a time, restart the runtime (crio or containerd), so that it reads the directory again.",
        disruptive: true,
      },
      {
        text: `Delete each pod that has an address in ${formatPrefix(range)}: a pod keeps the network that it started on. If the cluster's plugin uses cni0 too, delete that bridge first.`,
        command: pod && {
          type: "delete",
          target: { type: "Pod", name: pod.name, namespace: pod.namespace },
        },
        disruptive: true,
      },
    ],
    verify: { ...LIST_PODS, expect: `No pod has an address in ${formatPrefix(range)}.` },
  };
}

function suspectShadowing({ snapshot, suspect }: RuleContext): void {
  const collect = [LIST_PODS, { on: AFFECTED_NODE, command: "grep -r . /etc/cni/net.d" }];
  const odd = reported(snapshot, "unexpected-pod-addresses");
  if (odd.length > 0) {
    const why =
      "Pods are said to have addresses outside the pod range, as when the container runtime uses a bridge network of its own.";
    suspect({ strength: "strong", why, collect, evidence: odd });
  }
  const dialled = shownFailures(snapshot).find(({ ip }) => ip !== undefined && isOnStockBridge(ip));
  if (dialled && podRanges(snapshot).length === 0) {
    const why =
      "The address that fails is in the range of the bridge that CRI-O and containerd ship. Pods that started before the network plugin stay on it.";
    suspect({ strength: "strong", why, collect, evidence: [cite(dialled, "the symptom")] });
  }
  const stray = firstComplaint(snapshot) && onDockerBridge(snapshot);
  if (stray) {
    const why = `A pod has the address ${formatIp(stray.value)}, from Docker's own bridge. Every node hands out the same addresses there, and none of them can be reached from another node.`;
    suspect({
      strength: "strong",
      why,
      collect,
      evidence: [cite(stray, "a pod's address")],
      ruledOutBy: ["cross-node"],
    });
  }

  if (snapshot.listing("pods") && snapshot.facts("pod").some(({ ips }) => ips?.length)) return;

  const selections = snapshot
    .messages("cni-network-selected")
    .filter(({ text }) => text === undefined);
  const selected = selections
    .toSorted((a, b) => lastOccurrence(a).line - lastOccurrence(b).line)
    .at(-1);
  const isRuntimes = selected && isRuntimeConfig({ ...selected, kind: "cni-config" });
  const symptoms = [...odd, ...reported(snapshot, "cross-node-fails", "dns-fails")];
  const file = symptoms.length > 0 ? snapshot.facts("cni-config").find(isRuntimeConfig) : undefined;
  if (!isRuntimes && !file) return;

  suspect({
    strength: "strong",
    why: "The container runtime has a bridge network of its own in /etc/cni/net.d. The pods' addresses will show whether they are on it.",
    collect,
    evidence: [...citeIf(isRuntimes ? lastOccurrence(selected) : file), ...symptoms],
  });
}

/** 172.17.0.0/24, where docker0 starts to hand out addresses. */
const DOCKER_BRIDGE = { ip: 0xac110000, length: 24 };

/** On one node, as in minikube, that bridge is enough. */
function onDockerBridge(snapshot: Snapshot): Stated<Ip> | undefined {
  const isSingle =
    snapshot.claims("installer").some(({ name }) => name === "minikube") ||
    (snapshot.listing("nodes") && snapshot.facts("node").length === 1);
  if (isSingle || podRanges(snapshot).some(({ value }) => contains(value, DOCKER_BRIDGE.ip)))
    return undefined;

  const pods = snapshot.facts("pod").filter((pod) => hasOwnNetwork(snapshot, pod));
  const lists = snapshot.facts("endpoints").filter(({ name }) => name !== "kubernetes");
  const addresses = [
    ...pods.flatMap(({ ips }) => ips ?? []),
    ...lists.flatMap(({ endpoints }) => endpoints.map((each) => stated(each, each.ip))),
  ];
  return addresses.find(({ value }) => contains(DOCKER_BRIDGE, value));
}
