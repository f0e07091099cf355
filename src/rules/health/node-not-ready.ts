import {
  administration,
  agree,
  cite,
  citeIf,
  describeUnit,
  type FixStep,
  type Host,
  isDown,
  isJustCreated,
  type NodeFault,
  type NotReadyReason,
  namesOf,
  podsAffected,
  type Rule,
  readyCondition,
  type Snapshot,
  sentences,
  sh,
  touches,
  type Unit,
  unitOn,
  whereOf,
  whyNotReady,
  withKubectl,
} from "../kit/index.ts";

interface DownNode {
  readonly host: Host;
  readonly reason: NotReadyReason;
  /** The service whose being down accounts for it. */
  readonly unit?: Unit;
}

const RUNTIMES = ["containerd", "crio", "cri-docker", "docker"];

const REASONS: Record<NotReadyReason, string> = {
  silent: "its kubelet has stopped reporting",
  runtime: "its container runtime does not answer",
  plugin: "it has no working network plugin",
  other: "its kubelet reports a fault",
  unstated: "",
};

export const nodeNotReady: Rule = {
  id: "node-not-ready",
  title: "A node is not Ready",
  page: {
    meaning:
      "A node is NotReady when its kubelet stops reporting, or reports that the container runtime or the network plugin does not work. No new pod is placed on it. Once it is silent, its pods leave their Services' endpoints.",
    established:
      "Confirmed by the Node's Ready condition, whose message is quoted, or by its row in `kubectl get nodes`. `systemctl status` tells which service is down. Likely when a Node's kubelet is stopped and the Node does not show it yet.",
    wrongWhen:
      "A node that joined in the last two minutes is still starting, and is not reported. One that was switched off on purpose is reported until its Node is deleted, as a warning if it is cordoned.",
    fix: "Start the service that is down, or restore the node's connection to the apiserver. If another finding explains it, it is shown as `info` under that one.",
  },
  anchor: "the node",
  needs: ["nodes"],
  variants: ["silent", "runtime", "plugin", "other"],
  causes: ["service-no-endpoints", "bgp-session-down"],
  causedBy: [
    "cni-not-ready",
    "cluster-port-blocked",
    "ipvs-node-ip-captured",
    "apiserver-lb-stale-sessions",
  ],

  check({ snapshot, reportByNode }) {
    const down = snapshot.hosts.flatMap((host) => downNode(snapshot, host) ?? []);
    reportByNode(down, (first, all) => faultOf(snapshot, first, all));
  },
};

function downNode(snapshot: Snapshot, host: Host): DownNode | undefined {
  if (!host.node || isJustCreated(snapshot, host.node)) return undefined;
  const reason = whyNotReady(host);
  const { service } = administration(snapshot);
  const kubelet = soleDown(host, "text" in service ? ["kubelet"] : [service.server, service.agent]);
  if (kubelet) return { host, reason: "silent", unit: kubelet };

  const mayBeRuntime = reason === "runtime" || reason === "unstated" || reason === "silent";
  const runtime = mayBeRuntime && "text" in service ? soleDown(host, RUNTIMES) : undefined;
  if (runtime) return { host, reason: "runtime", unit: runtime };
  return reason && { host, reason };
}

/** A node needs only one of these services, so the others are rightly stopped. */
function soleDown(host: Host, names: readonly string[]): Unit | undefined {
  const units = names.flatMap((name) => unitOn(host, name) ?? []);
  // A server has the agent's unit too, stopped, and it may be the only one that was asked about.
  const isTelling = names.length === 1 || whyNotReady(host) !== undefined;
  return isTelling && units.every(isDown) ? units[0] : undefined;
}

function faultOf(snapshot: Snapshot, first: DownNode, all: readonly DownNode[]): NodeFault {
  const { host, reason, unit } = first;
  const nodes = namesOf(all);
  const isShown = whyNotReady(host) !== undefined;
  const why = unit ? `${unit.name} ${describeUnit(unit)}` : REASONS[reason];
  const subject = `${whereOf(all)} ${agree(nodes, "is", "are")} NotReady`;
  const isOnNodes = (name: string | undefined) =>
    nodes.includes(snapshot.host(name ?? "")?.name ?? "");

  return {
    variant: reason === "unstated" ? undefined : reason,
    severity: all.every((each) => each.host.node?.unschedulable) ? "warning" : "error",
    confidence: isShown ? "confirmed" : "likely",
    title: isShown ? [subject, why].filter(Boolean).join(": ") : `${why} on ${whereOf(all)}`,
    summary: sentences(
      isShown
        ? `No new pod is placed on ${host.name}, and those that are there may drop out of their Services.`
        : `${host.name} is still shown as Ready, but turns NotReady within a minute of its kubelet stopping. Its pods then drop out of their Services.`,
      reason === "silent" &&
        !unit &&
        "The machine is off, its kubelet is stopped, or it cannot reach the apiserver.",
      reason === "unstated" && "The input does not show its Ready condition.",
      unit && "This is a fault of the node's own services, not of the network.",
    ),
    nodes,
    subjects: nodes.map((name) => `node/${name}`),
    evidence: all.slice(0, 4).flatMap(evidenceOf),
    fix: {
      steps: stepsFor(snapshot, first),
      verify: { ...withKubectl(sh`kubectl get node ${host.name}`), expect: "Its status is Ready." },
    },
    endsWithCause: true,
    isCauseOf: (effect, rule) =>
      rule === "bgp-session-down"
        ? reason !== "plugin" && effect.nodes.some(isOnNodes)
        : effect.variant !== "selector" &&
          podsAffected(snapshot, effect).some((pod) => isOnNodes(pod.node?.value)),
    isEffectOf(cause, rule) {
      const isHere = cause.nodes.length === 0 || cause.nodes.some(isOnNodes);
      if (rule === "cni-not-ready") return isHere && (reason === "plugin" || reason === "unstated");
      if (unit || (reason !== "silent" && reason !== "unstated")) return false;
      // A dead apiserver's node is what leaves the balancer's sessions stale.
      if (rule === "apiserver-lb-stale-sessions") return host.node?.controlPlane === false;
      return rule !== "cluster-port-blocked" || cause.variant === "apiserver";
    },
    explains: (check) => reason === "silent" && !unit && touches(check, new Set(nodes)),
  };
}

function evidenceOf({ host: { node, name }, unit }: DownNode) {
  const message = node && readyCondition(node)?.message;
  const status = node?.ready?.value === false ? node.ready : undefined;
  return [
    ...(unit ? [cite(unit, `the state of ${unit.name} on ${name}`)] : []),
    ...citeIf(message, `why ${name} is not Ready`),
    ...citeIf(status?.line === message?.line ? undefined : status, `${name} is not Ready`),
  ];
}

function stepsFor(snapshot: Snapshot, { host, reason, unit }: DownNode): FixStep[] {
  const { service } = administration(snapshot);
  const name = unit?.name ?? ("text" in service ? "kubelet" : service.either);
  const log = sh`journalctl -u ${name} -n 50 --no-pager`;
  if (unit) {
    return [
      { text: `On ${host.name}, read why ${name} is down, and correct any error.`, command: log },
      { text: "Start it.", command: sh`systemctl restart ${name}` },
    ];
  }
  if (reason === "plugin")
    return [{ text: "Repair the network plugin. The node then turns Ready by itself." }];
  if (reason === "unstated") {
    const text = "Read the message of its Ready condition, and correct what that names.";
    return [{ text, command: sh`kubectl describe node ${host.name}` }];
  }
  const advice = {
    silent: `Check that ${host.name} is up. There, the kubelet's log tells whether it runs and reaches the apiserver.`,
    runtime: `On ${host.name}, start or restart the container runtime. The kubelet's log names its socket.`,
    other: `On ${host.name}, correct what the quoted message names. The kubelet's log has the details.`,
  };
  return [{ text: advice[reason], command: log }];
}
