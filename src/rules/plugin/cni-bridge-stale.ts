import {
  AFFECTED_NODE,
  cite,
  citeIf,
  formatNetwork,
  formatPrefix,
  type NodeFault,
  namesOf,
  type Rule,
  restartPlugin,
  run,
  type Snapshot,
  type StaleBridge,
  sentences,
  sh,
  staleBridges,
  straysOn,
  whereOf,
} from "../kit/index.ts";

export const cniBridgeStale: Rule = {
  id: "cni-bridge-stale",
  title: "The pod bridge has an address outside the node's pod range",
  page: {
    meaning:
      "`cni0` is the pods' gateway, and gets its address when the first pod starts. It outlives `kubeadm reset` and the deletion of the Node. If the node then gets another range, new pods fail to start, and the node has no route to the range that the others send to it.",
    established:
      "Confirmed when no address of the bridge lies in flannel's `FLANNEL_SUBNET` or else the Node's podCIDR, or when the plugin reports that the bridge \"already has an IP address different from\" the one that it wants.",
    wrongWhen:
      "Calico and Cilium use neither the bridge nor, as a rule, the podCIDR. Pods in podman's or CRI-O's default range are a matter for `cni-config-shadowed`.",
    fix: "Drain the node and delete the bridge. The plugin makes it anew for the next pod.",
  },
  anchor: "the node",
  needs: ["nodes", "addresses"],

  check({ snapshot, reportByNode }) {
    reportByNode(staleBridges(snapshot), (first, all) => faultOf(snapshot, first, all));
  },
};

function faultOf(snapshot: Snapshot, first: StaleBridge, stale: readonly StaleBridge[]): NodeFault {
  const { device, held, wanted } = first;
  const nodes = namesOf(stale);
  const node = first.host?.named ? first.host.name : "NODE";
  const address = held ? formatPrefix(held.value) : "an old address";
  const range = formatNetwork(wanted.value);

  return {
    severity: "critical",
    confidence: "confirmed",
    title: `${device} on ${whereOf(stale)} has ${address}, outside the node's pod range ${range}`,
    summary: sentences(
      `The pods of ${whereOf([first])} belong in ${range}, but their gateway ${device} still has ${address}, as happens when a node is reset or rejoined without a reboot.`,
      "The plugin refuses to start new pods on that bridge, and those that are there cannot exchange traffic with other nodes.",
    ),
    nodes,
    subjects: stale.flatMap((each) => [
      each.device,
      ...[each.held, each.wanted].flatMap((at) => (at ? [formatPrefix(at.value)] : [])),
    ]),
    evidence: stale
      .slice(0, 6)
      .flatMap((each) => [
        ...citeIf(each.held, `what ${each.device} has on ${whereOf([each])}`),
        cite(
          each.wanted,
          each.error ? "the plugin refuses to start a pod" : "the range that the node was given",
        ),
      ]),
    fix: {
      steps: [
        {
          text: `Drain ${whereOf(stale)}${nodes.length > 1 ? ", one at a time" : ""}.`,
          command: sh`kubectl drain ${node} --ignore-daemonsets --delete-emptydir-data`,
          effect: [],
          disruptive: true,
        },
        {
          text: "On the node, delete the bridge. The next pod makes it anew, with the right address.",
          command: run`ip link delete ${device}`,
          nodes: nodes.slice(0, 1),
          disruptive: true,
        },
        ...restartPlugin(snapshot, "It then writes the node's range afresh.", nodes.slice(0, 1)),
        {
          text: "Let pods back, and delete any that stayed on the node.",
          command: sh`kubectl uncordon ${node}`,
          effect: [{ type: "recreate-pods", nodes: nodes.slice(0, 1) }],
        },
      ],
      verify: {
        on: nodes[0] ?? AFFECTED_NODE,
        command: sh`ip addr show ${device}`,
        expect: `Its address lies in ${range}.`,
      },
    },
    explains: (check) => straysOn(check, nodes),
  };
}
