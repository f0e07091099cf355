import type { Component } from "../../facts/config.ts";
import type { Located } from "../../facts/source.ts";
import type { Host, Snapshot } from "../../snapshot/snapshot.ts";
import { type Change, type DaemonSet, RESTART, type Step } from "../change.ts";
import type { InstallerName } from "../installers/installer.ts";
import { patchOf } from "../operation.ts";
import type { NodeListener } from "../ports.ts";

/** All that is known of one network plugin. Every field is stated, so that none is forgotten. */
export interface Plugin<Name extends string = string> extends Traits {
  /** As in a CNI file's name, and as a Config's component. */
  readonly name: Name;
  readonly title: string;
  /** What people call it, as the source of a pattern. */
  readonly words: string | null;
  /** The whole name of the DaemonSet that runs on each node. */
  readonly agents: RegExp;
  /** How the names of all its pods begin. */
  readonly pods: readonly string[];
  /** The same, of those that always use the host's network. */
  readonly hostPods: readonly string[];
  /** The namespace of its own that it may run in. */
  readonly namespace: RegExp | null;
  /** Names of its other pods, of its devices and of its Node annotations, which only it uses. */
  readonly signs: RegExp | null;
  /** The devices that it makes, by role. */
  readonly devices: Readonly<Partial<Record<PluginDevice, RegExp>>>;
  readonly tunnels: readonly Tunnel[];
  /** The tunnel device that its settings ask for: "" if they ask for none. */
  readonly configuredTunnel:
    | ((snapshot: Snapshot, host: Host) => ConfiguredTunnel | undefined)
    | null;
  readonly ports: readonly NodeListener[];
  /** Its settings that state the pod range. */
  readonly podRangeSettings: readonly (readonly [Component, string])[];
  readonly chains: Chains | null;
  /** Where several show, the lowest wins: one that runs on top of another comes before it. */
  readonly rank: number;
  /** The plugins that it carries inside. The first is the one whose tunnel it shows. */
  readonly embeds: readonly string[];

  /** The usual one first. */
  readonly setups: readonly [Setup, ...Setup[]];
}

interface Chains {
  readonly all: RegExp;
  /** Those that enforce NetworkPolicy, and those through which a packet reaches them. */
  readonly policy?: RegExp;
  readonly policyEntries?: RegExp;
  /** The one that accepts forwarded pod traffic. */
  readonly forward?: string;
}

const TRAITS = [
  // Pods get their addresses from their Node's podCIDR.
  "followsPodCidr",
  // It gives each node blocks of addresses from all over the pod range.
  "usesBlocks",
  // Pods hang on a Linux bridge.
  "usesBridge",
  // It gives each node a route to each other node's pods.
  "routesToEachNode",
  // It never leaves it to the network's routers to find a pod's node.
  "neverUsesRouters",
  // The cloud's network carries pod addresses, so a node needs no route to other nodes' pods.
  "routedByCloud",
  // It may forward in eBPF or Open vSwitch, past netfilter's FORWARD chain.
  "mayBypassNetfilter",
  // It can announce a Service's address by BGP.
  "speaksBgp",
  "mayReplaceProxy",
  // It takes the pods' MTU from the node's card, unless told otherwise.
  "mtuFollowsCard",
] as const;

type Traits = Readonly<Record<(typeof TRAITS)[number], boolean>>;

/** A plugin has these traits, and none of the others. */
export function traits(...own: (keyof Traits)[]): Traits {
  return Object.fromEntries(TRAITS.map((trait) => [trait, own.includes(trait)])) as Traits;
}

/** "opaque" hands packets to eBPF or Open vSwitch. "userspace" hands them to the plugin's agent. */
export type PluginDevice = "pod-bridge" | "pod" | "overlay" | "opaque" | "userspace";

export interface Encapsulation {
  readonly name: "VXLAN" | "IPIP" | "WireGuard" | "Geneve";
  /** The bytes that it adds to each packet. */
  readonly overhead: number;
  /** A UDP port. IPIP has none. */
  readonly port?: number;
  /** Its outer packets are IPv6. */
  readonly ipv6?: boolean;
}

export interface Tunnel extends Encapsulation {
  readonly device: RegExp;
  /** It carries traffic although no route in the main table leads to it. */
  readonly needsNoRoute?: boolean;
}

interface ConfiguredTunnel {
  readonly device: string;
  readonly port?: number;
  readonly at: Located;
}

/** One way in which a plugin is installed, which decides its objects' names and where settings go. */
export interface Setup extends Setters {
  /** The installer that sets it up so, if only one does. */
  readonly installer?: InstallerName;
  /** Completes "If the plugin was installed …", unless that is by `installer` or from its manifest. */
  readonly how?: string;
  readonly agent: DaemonSet;
  /** It runs inside the installer's own service, so `agent` does not exist. */
  readonly builtIn?: true;
}

/** How to change each setting that a setup has. */
export type Setters = { readonly [Key in keyof SettingValues]?: Setter<Key> };

/** Each value is a number, an address range or a plain name, and so is safe in a command. */
export interface SettingValues {
  /** What fits, and the tunnel that this allows for. Only those of `tunnels` are known. */
  readonly mtu: { readonly size: number; readonly tunnel?: string };
  /** The card on the network that the nodes share, if it is known. */
  readonly card: string | undefined;
  /** The range that holds every node's pods, if it is known. */
  readonly network: { readonly family: 4 | 6; readonly range?: string };
  /** `inEnvironment`: the agent's variable is seen to set it now. */
  readonly iptablesBackend: { readonly name: "NFT" | "Legacy"; readonly inEnvironment: boolean };
  /** Pods' packets take their node's address on their way out of the cluster's network. */
  readonly masquerade: true;
  /** A further range that is not to be masqueraded, if it is known. */
  readonly unmasqueraded: string | undefined;
}

export type Setter<Key extends keyof SettingValues> = (
  value: SettingValues[Key],
  agent: DaemonSet,
  snapshot: Snapshot,
) => Change;

export const SOME_CARD = "INTERFACE";

export function setVariable(
  agent: DaemonSet,
  container: string,
  name: string,
  value: string,
): Step {
  const target = { type: "DaemonSet", name: agent.name, namespace: agent.namespace };
  return {
    text: `Set ${name}=${value} in ${agent.name}. Its pods restart one node at a time.`,
    command: { type: "set-env", target, container, variables: [[name, value]] },
  };
}

export function patchConfigMap(agent: DaemonSet, name: string, key: string, value: number): Change {
  const configMap = { type: "ConfigMap", name, namespace: agent.namespace };
  const command = patchOf(configMap, { data: { [key]: String(value) } }, "merge");
  return [{ text: `Set ${key} to ${value} in the ConfigMap ${name}.`, command }, RESTART];
}

export function editConfigMap(agent: DaemonSet, name: string): string {
  return `kubectl -n ${agent.namespace} edit configmap ${name}`;
}
