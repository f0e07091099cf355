import { listOf } from "../../../base/words.ts";
import { type Change, type DaemonSet, RESTART } from "../../../model/platform/change.ts";
import { administration } from "../../../model/platform/installer-of.ts";
import type { Units } from "../../../model/platform/installers/installer.ts";
import { type Operation, rolloutRestart } from "../../../model/platform/operation.ts";
import type { Snapshot } from "../../../model/snapshot/snapshot.ts";
import { nodeNames } from "../checks/hosts.ts";
import type { FixStep } from "../rule.ts";
import { sh } from "../shell.ts";
import { runOn } from "./ways.ts";

// A restart is limited to the nodes that are given, or else goes one node at a time.

/** With more nodes than this at fault, a rolling restart is the gentler one. */
const MOST_AT_ONCE = 3;

export function withRestart(change: Change, restart: readonly FixStep[]): FixStep[] {
  return change.flatMap((step) => (step === RESTART ? restart : [step]));
}

export function restartDaemonSet(
  snapshot: Snapshot,
  what: string,
  daemonSet: DaemonSet,
  nodes: readonly string[],
): FixStep {
  const deletions = nodes.slice(0, MOST_AT_ONCE).flatMap((node) => {
    return deletePodOn(snapshot, daemonSet, node) ?? [];
  });
  if (nodes.length > 0 && deletions.length === nodes.length) {
    return { text: `Restart ${what} on ${listOf(nodes)}.`, command: deletions };
  }
  const needed = nodes.length > 0 ? ` It is needed on ${listOf(nodes)}.` : "";
  return {
    text: `Restart ${what}, one node at a time.${needed}`,
    command: rolloutRestart({ ...daemonSet, type: "DaemonSet" }),
  };
}

export function podOn(snapshot: Snapshot, daemonSet: DaemonSet, node: string) {
  return snapshot.facts("pod").find((pod) => {
    const isInPlace = (pod.namespace ?? daemonSet.namespace) === daemonSet.namespace;
    // cilium-operator-… is no pod of the DaemonSet cilium.
    const isOwn = pod.name.slice(0, pod.name.lastIndexOf("-")) === daemonSet.name;
    return pod.node?.value === node && isOwn && isInPlace;
  });
}

/** Undefined unless Kubernetes is seen to know the node by this name. */
function deletePodOn(
  snapshot: Snapshot,
  daemonSet: DaemonSet,
  node: string,
): Operation | undefined {
  const { namespace, selector } = daemonSet;
  const name = snapshot.host(node)?.node?.name ?? node;
  const pod = podOn(snapshot, daemonSet, name);
  if (!pod && !snapshot.host(node)?.node) return undefined;

  const [key = "", value = ""] = selector.split("=");
  // A label outlasts a pod's name, but differs between releases.
  const byName = pod && pod.labels?.get(key)?.value !== value;
  const which = byName ? { name: pod.name } : { labels: [[key, value]] as const, node: name };
  return { type: "delete", target: { type: "Pod", namespace, ...which } };
}

export function onNodes(step: FixStep, nodes: readonly string[]): FixStep {
  const worded = { ...step, text: `${step.text} on ${inTurn(nodes, "each node")}.` };
  return runOn(nodes, [worded])[0] ?? worded;
}

function inTurn(nodes: readonly string[], all: string): string {
  return `${listOf(nodes) || all}${nodes.length === 1 ? "" : " in turn"}`;
}

/** Restarts the service that holds the kubelet, and whatever else the installer has built in. */
export function restartService(snapshot: Snapshot, nodes: readonly string[] = []): FixStep[] {
  const { service } = administration(snapshot);
  if ("text" in service) return runOn(nodeNames(snapshot), [onNodes(service, nodes)]);

  return (["server", "agent", "either"] as const).flatMap((role) => {
    if (nodes.length === 0) {
      const known = nodeNames(snapshot).filter((node) => roleOf(snapshot, node) === role);
      return role === "either" ? [] : runOn(known, [restartUnit(service, role, [])]);
    }
    const ofRole = nodes.filter((node) => roleOf(snapshot, node) === role);
    return ofRole.length > 0 ? runOn(ofRole, [restartUnit(service, role, ofRole)]) : [];
  });
}

/** The same, on the servers alone. */
export function restartServers(snapshot: Snapshot): FixStep[] {
  return restartService(snapshot).slice(0, 1);
}

function restartUnit(units: Units, role: keyof Units, nodes: readonly string[]): FixStep {
  const where = inTurn(nodes, `each ${role}`);
  if (role === "either") {
    return {
      text: `On ${where}, restart whichever of ${units.server} and ${units.agent} runs there. Pods keep running, but a server's API pauses.`,
      command: sh`systemctl try-restart ${units.either}`,
      disruptive: true,
    };
  }
  return {
    text: `Restart ${units[role]} on ${where}. Pods keep running${role === "server" ? ", but that server's API pauses" : ""}.`,
    command: sh`systemctl restart ${units[role]}`,
    disruptive: true,
  };
}

function roleOf(snapshot: Snapshot, name: string): keyof Units {
  const host = snapshot.host(name);
  const ofNode = snapshot.facts("config").filter(({ node }) => node === (host?.node?.name ?? name));
  const stated = [...ofNode, ...(host?.facts("config") ?? [])].find(({ role }) => role)?.role;
  const controlPlane = host?.node?.controlPlane;
  if (stated || controlPlane === undefined) return stated ?? "either";
  // A server that holds only etcd has no control-plane role.
  const holdsEtcd = host?.node?.labels?.has("node-role.kubernetes.io/etcd");
  return controlPlane || holdsEtcd ? "server" : "agent";
}

/** Works on the node alone, where deleting a pod needs the apiserver. */
export function stopContainer(name: string): string {
  return sh`crictl ps -q --name ${`^${name}$`} | xargs -r crictl stop`;
}
