import { modeAfterIpvs } from "../../../change/proxy/readiness.ts";
import type { DaemonSet } from "../../../model/platform/change.ts";
import { administration } from "../../../model/platform/installer-of.ts";
import type { Snapshot } from "../../../model/snapshot/snapshot.ts";
import type { FixStep } from "../rule.ts";
import { sh } from "../shell.ts";
import {
  onNodes,
  podOn,
  restartDaemonSet,
  restartService,
  stopContainer,
  withRestart,
} from "./restart.ts";
import { withEffect } from "./ways.ts";

interface Spelling {
  /** Its path in a KubeProxyConfiguration. */
  readonly field: string;
  readonly list?: boolean;
}

const SPELLINGS = new Map<string, Spelling>([
  ["proxy-mode", { field: "mode" }],
  ["cluster-cidr", { field: "clusterCIDR" }],
  ["ipvs-exclude-cidrs", { field: "ipvs.excludeCIDRs", list: true }],
  ["ipvs-strict-arp", { field: "ipvs.strictARP" }],
  ["ipvs-scheduler", { field: "ipvs.scheduler" }],
  ["masquerade-all", { field: "iptables.masqueradeAll" }],
  ["nodeport-addresses", { field: "nodePortAddresses", list: true }],
  ["conntrack-max-per-core", { field: "conntrack.maxPerCore" }],
  ["conntrack-min", { field: "conntrack.min" }],
  ["metrics-bind-address", { field: "metricsBindAddress" }],
]);

const STOP_PROXY_CONTAINER: FixStep = {
  text: "Stop kube-proxy's container, which the kubelet then starts again,",
  command: stopContainer("kube-proxy"),
};

/** Whether a KubeProxyConfiguration has its own field for this flag. */
export function hasConfigField(flag: string): boolean {
  return SPELLINGS.has(flag);
}

/** The steps that give one of kube-proxy's settings a value, in the way of this installer. */
export function setProxySetting(
  snapshot: Snapshot,
  flag: string,
  values: readonly string[],
): FixStep[] {
  const spelling = SPELLINGS.get(flag);
  const field = spelling && { path: spelling.field, yaml: yamlValue(values, spelling) };
  const option = { flag, value: values.join(","), field };
  const change = administration(snapshot).proxy.set(option, snapshot);
  const steps = withRestart(change, restartProxy(snapshot));
  // Some providers offer no way to change it.
  if (!steps.some(({ command, snippet }) => command ?? snippet)) return steps;
  return withEffect(steps, { type: "set", component: "kube-proxy", key: flag, values });
}

/** Changes to the mode that this cluster can run, and clears what IPVS mode leaves. */
export function leaveIpvs(snapshot: Snapshot): FixStep[] {
  // kube-proxy's image brings nft. One that is built into the installer needs the host's.
  const mode = proxyDaemonSet(snapshot) ? modeAfterIpvs(snapshot) : "iptables";
  const text =
    mode === "nftables"
      ? "kube-proxy clears what IPVS mode left as it starts. Reboot each node that is cut off from the apiserver, since it cannot learn of the change."
      : "Reboot each node in turn, which clears what IPVS mode left.";
  return [
    ...setProxySetting(snapshot, "proxy-mode", [mode]),
    { text, disruptive: true, effect: [{ type: "clear-proxy" }] },
  ];
}

function yamlValue(values: readonly string[], { list }: Spelling): string {
  const [first = ""] = values;
  if (list) return JSON.stringify(values);
  return values.length === 1 && /^\w+$/.test(first) ? first : JSON.stringify(values.join(","));
}

/** Restarts kube-proxy on these nodes, or everywhere. The kernel keeps forwarding meanwhile. */
export function restartProxy(snapshot: Snapshot, nodes: readonly string[] = []): FixStep[] {
  const only = nodes.length > 0 ? nodes : undefined;
  return withEffect(restartSteps(snapshot, nodes), {
    type: "restart",
    component: "kube-proxy",
    nodes: only,
  });
}

/** The steps of a restart on nodes that do not hear from the apiserver. */
export function restartProxyLocally(snapshot: Snapshot, nodes: readonly string[]): FixStep[] {
  if (proxyDaemonSet(snapshot)) return [onNodes(STOP_PROXY_CONTAINER, nodes)];
  return restartSteps(snapshot, nodes);
}

function restartSteps(snapshot: Snapshot, nodes: readonly string[]): FixStep[] {
  const { runsAs } = administration(snapshot).proxy;
  if (!runsAs) return restartService(snapshot, nodes);
  if (runsAs === "static-pod") return [onNodes(STOP_PROXY_CONTAINER, nodes)];
  return [restartDaemonSet(snapshot, "kube-proxy", runsAs, nodes)];
}

/** Undefined where kube-proxy is a static pod, or is built into the installer's service. */
export function proxyDaemonSet(snapshot: Snapshot): DaemonSet | undefined {
  const { runsAs } = administration(snapshot).proxy;
  return runsAs && runsAs !== "static-pod" ? runsAs : undefined;
}

/** Empties the kernel of kube-proxy's rules. Only its pod has the program, so that must be known. */
export function cleanUpProxy(snapshot: Snapshot, node: string): FixStep[] | undefined {
  const runsAs = proxyDaemonSet(snapshot);
  if (!runsAs) return undefined;
  const pod = podOn(snapshot, runsAs, node);
  if (!pod) return undefined;
  const clean = {
    text: `Have kube-proxy remove all its rules on ${node}. Services do not work there until the next step is done.`,
    command: sh`kubectl -n ${runsAs.namespace} exec ${pod.name} -- kube-proxy --cleanup`,
    disruptive: true,
  };
  return withEffect([clean, ...restartProxy(snapshot, [node])], {
    type: "clear-proxy",
    nodes: [node],
  });
}
