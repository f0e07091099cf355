import type { Component } from "../facts/config.ts";
import type { KubeObject } from "../facts/kube.ts";
import { type Located, type Stated, stated } from "../facts/source.ts";
import { devicesOf } from "../query/cluster.ts";
import { settingsOf } from "../query/settings.ts";
import { derived, type Snapshot } from "../snapshot/snapshot.ts";
import { administration, installer } from "./installer-of.ts";
import { INSTALLERS } from "./installers/index.ts";
import type { Plugin, Setup } from "./plugins/plugin.ts";
import { type NetworkPlugin, PLUGINS } from "./plugins/ranked.ts";

const PLAIN_NAMESPACE = /^[a-z0-9][a-z0-9-]*$/;
const POD_SUFFIX = /-[a-z0-9]{1,5}$/;

/** A pod or DaemonSet of a plugin's agent. */
interface Agent {
  readonly object: KubeObject;
  readonly daemonSet: string;
}

/** A pod with a telling name in an application's namespace is a tool, or a namesake. */
function isOfSystem({ namespace }: KubeObject, plugin: Plugin): boolean {
  if (namespace === undefined || namespace.endsWith("-system")) return true;
  return namespace.includes(plugin.name) || /\b(cni|network(ing)?)\b/.test(namespace);
}

export function agentsOf(snapshot: Snapshot, plugin: Plugin): Agent[] {
  return daemons(snapshot).filter(({ object, daemonSet }) => {
    return plugin.agents.test(daemonSet) && isOfSystem(object, plugin);
  });
}

/** Whatever is named like some plugin's agent. */
const daemons = derived((snapshot: Snapshot): Agent[] => {
  const found: Agent[] = [];
  const consider = (object: KubeObject, daemonSet: string) => {
    if (PLUGINS.some(({ agents }) => agents.test(daemonSet))) found.push({ object, daemonSet });
  };
  for (const workload of snapshot.facts("workload")) {
    if (workload.type === "DaemonSet") consider(workload, workload.name);
  }
  for (const pod of snapshot.facts("pod")) consider(pod, pod.name.replace(POD_SUFFIX, ""));
  return found;
});

function signOf(snapshot: Snapshot, plugin: Plugin): Located | undefined {
  const [agent] = agentsOf(snapshot, plugin);
  const { signs } = plugin;
  if (agent || !signs) return agent?.object;

  const isCompanion = (object: KubeObject) => {
    return isOfSystem(object, plugin) && signs.test(`${object.name}-`);
  };
  const companion =
    snapshot.facts("pod").find(isCompanion) ?? snapshot.facts("workload").find(isCompanion);
  if (companion) return companion;

  for (const host of snapshot.hosts) {
    for (const [name, at] of [...(host.node?.annotations ?? []), ...devicesOf(host)]) {
      if (signs.test(name)) return at;
    }
  }
  return undefined;
}

function configOrWordOf(snapshot: Snapshot, { name }: Plugin): Located | undefined {
  return (
    snapshot.facts("config").find(({ component }) => component === name) ??
    snapshot.claims("network-plugin").find((claim) => claim.name === name)
  );
}

function serviceListOf({ hosts }: Snapshot, { name }: Plugin): Located | undefined {
  if (name !== "cilium") return undefined;
  return hosts.map((host) => host.facts("cilium-frontend")[0]).find((entry) => entry);
}

function cniFileOf(snapshot: Snapshot, { name }: Plugin): Located | undefined {
  return snapshot.facts("cni-config").find(({ file }) => file?.includes(name.replace("-", "")));
}

export const networkPlugin = derived((snapshot: Snapshot): Stated<NetworkPlugin> | undefined => {
  for (const find of [signOf, serviceListOf, configOrWordOf, cniFileOf]) {
    for (const plugin of PLUGINS) {
      const sign = find(snapshot, plugin);
      if (sign) return stated(sign, plugin.name);
    }
  }
  return undefined;
});

export function pluginNamed(name: string | null | undefined): Plugin | undefined {
  return PLUGINS.find((plugin) => plugin.name === name);
}

/** The record of the plugin that the input shows. */
export function pluginOf(snapshot: Snapshot): Plugin | undefined {
  return pluginNamed(networkPlugin(snapshot)?.value);
}

/** The plugin to give advice for: the one shown, or else the installer's own. */
export function advisedPlugin(snapshot: Snapshot): Plugin | undefined {
  const shown = pluginOf(snapshot);
  const usual = pluginNamed(administration(snapshot).defaults.plugin);
  const isPartOfUsual = shown && usual?.embeds[0] === shown.name && !agentsOf(snapshot, shown)[0];
  return isPartOfUsual ? usual : (shown ?? usual);
}

/** Completes "If the plugin was installed …". */
export function describeSetup({ how, installer: name }: Setup): string {
  const title = INSTALLERS.find((each) => each.name === name)?.title;
  return how ?? (title ? `by ${title}` : "from its manifest");
}

/** The ways in which the plugin may be installed here, with the agent's names as they were seen. */
export function setupsOf(snapshot: Snapshot, plugin: Plugin): readonly Setup[] {
  const tool = installer(snapshot)?.value;
  const own = plugin.setups.filter((setup) => tool && setup.installer === tool);
  const general = plugin.setups.filter((setup) => !setup.installer);
  const [seen] = agentsOf(snapshot, plugin);
  if (!seen) return own.length > 0 ? own : general;

  const { namespace } = seen.object;
  const possible = [...own.filter(({ builtIn }) => !builtIn), ...general];
  const placed = possible.filter(({ agent }) => agent.namespace === namespace);
  const candidates = placed.length > 0 ? placed : possible;
  const isSettled = namespace !== undefined || candidates[0]?.installer;
  return candidates.slice(0, isSettled ? 1 : undefined).map((setup) => ({
    ...setup,
    agent: {
      ...setup.agent,
      name: seen.daemonSet,
      namespace: namespace && PLAIN_NAMESPACE.test(namespace) ? namespace : setup.agent.namespace,
    },
  }));
}

/**
 * Why Services may live in eBPF or OVS, where missing kernel rules prove nothing.
 * Undefined when kube-proxy is known to carry them, or nothing suggests otherwise.
 */
export const servicesInEbpf = derived((snapshot: Snapshot): Located | undefined => {
  const setting = (component: Component, key: string) => {
    return settingsOf(snapshot, component, key)[0];
  };
  const replacement = setting("cilium", "kube-proxy-replacement");
  if (replacement)
    return ["false", "disabled"].includes(replacement.value) ? undefined : replacement;

  const [logged] = snapshot.messages("proxy-replaced");
  if (logged) return logged;

  const calicoBpf = setting("calico", "FELIX_BPFENABLED");
  if (calicoBpf?.value === "true") return calicoBpf;

  const runsKubeProxy = snapshot.facts("pod").some((pod) => pod.name.startsWith("kube-proxy-"));
  const isReplaced = pluginOf(snapshot)?.mayReplaceProxy && !runsKubeProxy;
  return isReplaced ? networkPlugin(snapshot) : snapshot.claims("no-kube-proxy")[0];
});
