// kube-proxy and a network plugin's agent both run one pod on each node, and fail in the same ways.

import { isDefined } from "../../../base/collections.ts";
import type { Pod, Workload } from "../../../model/facts/kube.ts";
import { lastOccurrence, type Message } from "../../../model/facts/message.ts";
import { type Citation, cite } from "../../../model/facts/source.ts";
import { eventsOf } from "../../../model/query/events.ts";
import { logsOf } from "../../../model/query/pod-logs.ts";
import type { Host, Snapshot } from "../../../model/snapshot/snapshot.ts";
import { citeIf, citeUnready } from "../evidence.ts";
import type { FixStep } from "../rule.ts";
import { run, sh } from "../shell.ts";
import { isJustCreated, whyNotReady } from "./node-health.ts";

/** Pods in these states have been replaced, or are being. */
const RETIRED = /^(Completed|Succeeded|Terminating|Evicted|Failed|Unknown|NodeLost)$/;
const CRASHING = /CrashLoopBackOff|OOMKilled|^(Init:)?(Error|RunContainerError)$/;
const NO_IMAGE = /ImagePull|ErrImage|InvalidImageName/;

const FAILURES = {
  crashing: "keeps crashing",
  image: "cannot pull its image",
  waiting: "does not start",
  unready: "is not ready",
};

export interface FailingDaemon {
  readonly pod: Pod;
  readonly host?: Host;
  readonly failure: keyof typeof FAILURES;
}

export function hostOfPod(snapshot: Snapshot, pod: Pod): Host | undefined {
  const nodes = snapshot.facts("node");
  const only = nodes.length === 1 && snapshot.listing("nodes") ? nodes[0]?.name : undefined;
  const name = pod.node?.value ?? only;
  return name === undefined ? undefined : snapshot.host(name);
}

/** Undefined if the pod is well, is still starting, or is only on a node that is down. */
export function failingDaemon(snapshot: Snapshot, pod: Pod): FailingDaemon | undefined {
  const status = pod.status?.value ?? "Running";
  if (RETIRED.test(status) || (pod.ready !== false && status === "Running")) return undefined;

  const host = hostOfPod(snapshot, pod);
  const reason = whyNotReady(host);
  if (reason === "silent" || reason === "runtime") return undefined;

  const states = [status, ...(pod.statuses ?? []).map(({ state }) => state?.reason ?? "")];
  if (states.some((state) => CRASHING.test(state))) return { pod, host, failure: "crashing" };
  if (states.some((state) => NO_IMAGE.test(state))) return { pod, host, failure: "image" };

  // Every pod of a node that is down shows as not ready.
  const mayBeDown = host ? reason && reason !== "plugin" : snapshot.hosts.some(whyNotReady);
  if (mayBeDown || isJustCreated(snapshot, pod)) return undefined;
  return { pod, host, failure: status === "Running" ? "unready" : "waiting" };
}

export function describeFailure({ failure }: FailingDaemon): string {
  return FAILURES[failure];
}

/** What the pod logged as it exited. In a bundle, only the file's name may tell whose log it is. */
export function fatalError(snapshot: Snapshot, pod: Pod): Message | undefined {
  const logs = new Set(logsOf(snapshot, pod).map(({ source }) => source));
  const host = hostOfPod(snapshot, pod);
  return snapshot.messages("fatal-error").findLast((message) => {
    const { source } = message;
    if (logs.has(source) || source.pod === pod.name || source.path.includes(pod.name)) return true;
    const program = /([\w-]+)\.log$/.exec(source.path)?.[1];
    return host && snapshot.hostOf(message) === host && pod.name.startsWith(`${program}-`);
  });
}

/** Its own last words first, since those usually hold the cause. */
export function citeDaemon(snapshot: Snapshot, { pod }: FailingDaemon): Citation[] {
  const fatal = fatalError(snapshot, pod);
  const logged = logsOf(snapshot, pod).map(({ lastError }) => lastError);
  const lastError = fatal ? lastOccurrence(fatal) : logged.find(isDefined);
  const stated = (pod.statuses ?? []).map(({ state }) => state?.message).find(isDefined);
  const warning = eventsOf(snapshot, pod).findLast(({ isWarning }) => isWarning);
  return [
    ...citeIf(lastError, `the ${fatal ? "error with which it exits" : "last error in its log"}`),
    citeUnready(pod),
    ...citeIf(warning ?? stated, "what the kubelet says of it"),
  ];
}

/** How to find and remove what stops the pod. */
export function repairDaemon(snapshot: Snapshot, { pod, host, failure }: FailingDaemon): FixStep {
  const kubectl = sh`kubectl -n ${pod.namespace ?? "kube-system"}`;
  const fatal = fatalError(snapshot, pod);
  if (fatal?.text?.includes("too many open files")) {
    return {
      text: `This error usually means that ${host?.name ?? "the node"} has run out of inotify instances. Raise the limit there, and keep it in /etc/sysctl.d.`,
      command: run`sysctl -w fs.inotify.max_user_instances=8192`,
    };
  }
  if (failure === "crashing") {
    return {
      text: fatal
        ? "Correct what the quoted error names: a restart alone ends in the same error. This shows the lines before it."
        : "Read why it exits, and correct what its last lines name.",
      command: `${kubectl} ${sh`logs ${pod.name}`} --all-containers --previous --ignore-errors --tail=30`,
    };
  }
  const advice = {
    image: "Correct the image's name, or let the node reach its registry. The events say which.",
    waiting: "Its events name what it waits for. Provide that.",
    unready: "Its events quote the readiness check that fails. Correct what that names.",
  };
  return { text: advice[failure], command: `${kubectl} ${sh`describe pod ${pod.name}`}` };
}

/** Nodes that take no Linux DaemonSet: Windows, Fargate and virtual ones. */
function takesDaemons(snapshot: Snapshot, { node }: Host): boolean {
  if (!node || isJustCreated(snapshot, node) || /^(fargate-|virtual-)|win/i.test(node.name))
    return false;
  const label = (key: string) => node.labels?.get(key)?.value;
  const isWindows =
    label("kubernetes.io/os") === "windows" || /^10\.0\./.test(node.kernel?.value ?? "");
  return !isWindows && label("type") !== "virtual-kubelet";
}

export interface AbsentDaemon {
  readonly host: Host;
  readonly evidence: readonly Citation[];
}

/** The nodes that have none of these pods, although a complete list shows them on others. */
export function nodesWithout(snapshot: Snapshot, pods: readonly Pod[]): AbsentDaemon[] {
  const [model] = pods;
  const listing = model && snapshot.listing("pods", { namespace: model.namespace });
  if (!model || !listing || pods.some(({ node }) => !node)) return [];

  const served = new Set(pods.map((pod) => hostOfPod(snapshot, pod)));
  return snapshot.hosts
    .filter((host) => !served.has(host) && takesDaemons(snapshot, host))
    .filter((host) => [undefined, "plugin"].includes(whyNotReady(host)))
    .map((host) => ({
      host,
      evidence: [
        cite(listing, `the pods start here, and no such pod is on ${host.name}`),
        ...citeIf(host.node, "the node"),
        cite(model, "another node has one"),
      ],
    }));
}

/** A DaemonSet's count of ready pods, where it falls short and nothing else shows why. */
export function shortfallOf(
  snapshot: Snapshot,
  daemonSet: Workload | undefined,
  pods: readonly Pod[],
): Citation | undefined {
  const { ready, replicas } = daemonSet ?? {};
  if (!daemonSet || !ready || !replicas || ready.value >= replicas.value) return undefined;
  const isShown = pods.length >= replicas.value || pods.some((pod) => pod.ready === false);
  const isDown = (host: Host) => ![undefined, "plugin"].includes(whyNotReady(host));
  if (isShown || isJustCreated(snapshot, daemonSet) || snapshot.hosts.some(isDown))
    return undefined;
  return cite(ready, `${ready.value} of its ${replicas.value} pods are ready`);
}

export function placeDaemon(namespace: string, name: string): FixStep {
  return {
    text: `Find what keeps ${name} off the node: its node selector or affinity, a taint that it does not tolerate, or an error in its events. Then correct that.`,
    command: sh`kubectl -n ${namespace} describe daemonset ${name}`,
  };
}
