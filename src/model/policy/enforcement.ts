import { type Citation, cite, type Located } from "../facts/source.ts";
import { installer } from "../platform/installer-of.ts";
import { agentsOf, networkPlugin, pluginOf } from "../platform/plugin-of.ts";
import { isPluginPolicyChain, PLUGINS } from "../platform/plugins/ranked.ts";
import { isEnabledIn, settingIn, settingsOf } from "../query/settings.ts";
import { derived, type Snapshot } from "../snapshot/snapshot.ts";

/** These enforce policy wherever they run. The others do not, or only when told to. */
const ENFORCING = new Set([
  "antrea",
  "calico",
  "canal",
  "cilium",
  "kube-ovn",
  "kube-router",
  "ovn",
  "weave",
]);
/** Pods that add enforcement to a plugin without it. */
const ENFORCER_POD = /^(?:kube-network-policies|azure-npm|kube-flannel-netpol)/;

/** Why policies have no effect. */
export type Ignoring = "flannel" | "aws" | "k3s" | "cilium" | "cilium-audit";

export interface Enforcement {
  /** Undefined when the input does not tell. */
  readonly enforced: boolean | undefined;
  /** Set too when it is only suspected. */
  readonly ignoring?: Ignoring;
  /** One sentence. Where the input does not tell, it is what is assumed. */
  readonly why: string;
  readonly evidence: readonly Citation[];
}

const UNKNOWN: Enforcement = {
  enforced: undefined,
  why: "The network plugin enforces policies.",
  evidence: [],
};

function ignored(ignoring: Ignoring, why: string, ...evidence: Citation[]): Enforcement {
  return { enforced: false, ignoring, why, evidence };
}

export const enforcement = derived((snapshot: Snapshot): Enforcement => {
  const mode = snapshot.configs("cilium").map((config) => settingIn(config, "enable-policy"));
  const never = mode.find((setting) => setting?.value === "never");
  if (never) {
    const why = "Cilium runs with enable-policy set to never, so it enforces no policy.";
    return ignored("cilium", why, cite(never, "enforcement is off"));
  }
  const [audit] = settingsOf(snapshot, "cilium", "policy-audit-mode");
  if (audit?.value === "true") {
    const why = "Cilium runs in audit mode, so it only logs what a policy would deny.";
    return ignored("cilium-audit", why, cite(audit, "audit mode is on"));
  }
  const enforcer = enforcerOf(snapshot);
  if (enforcer) return { ...UNKNOWN, enforced: true, evidence: [cite(enforcer)] };
  if (installer(snapshot)?.value === "k3s") return onK3s(snapshot);

  const off = snapshot
    .configs("policy-agent")
    .map((config) => settingIn(config, "enable-network-policy"))[0];
  if (off) {
    const why = "The AWS VPC CNI's node agent runs with --enable-network-policy=false.";
    return ignored("aws", why, cite(off, "enforcement is off"));
  }
  const plugin = networkPlugin(snapshot);
  if (plugin?.value === "aws") return { ...UNKNOWN, ignoring: "aws", evidence: [cite(plugin)] };
  return plugin?.value === "flannel" ? onFlannel(snapshot, plugin) : UNKNOWN;
});

function enforcerOf(snapshot: Snapshot): Located | undefined {
  if (ENFORCING.has(pluginOf(snapshot)?.name ?? "")) return networkPlugin(snapshot);
  const beside = PLUGINS.filter(({ name }) => ENFORCING.has(name));
  const daemons = [...snapshot.facts("pod"), ...snapshot.facts("workload")];
  return (
    beside.flatMap((plugin) => agentsOf(snapshot, plugin))[0]?.object ??
    snapshot.claims("network-plugin").find(({ name = "" }) => ENFORCING.has(name)) ??
    daemons.find(({ name }) => ENFORCER_POD.test(name)) ??
    snapshot.configs("policy-agent").find((config) => {
      return settingIn(config, "enable-network-policy")?.value !== "false";
    }) ??
    policyChain(snapshot)
  );
}

/** A captured table in which a plugin enforces policies. */
export const policyChain = derived((snapshot: Snapshot): Located | undefined => {
  return snapshot.facts("firewall-table").find((table) => {
    return [...table.chains()].some(({ name }) => isPluginPolicyChain(name));
  });
});

/** k3s has a policy controller built in, whatever the plugin. */
function onK3s(snapshot: Snapshot): Enforcement {
  const configs = snapshot.configs("k3s");
  const disabling = configs.find((config) => isEnabledIn(config, "disable-network-policy"));
  const flag = disabling && settingIn(disabling, "disable-network-policy");
  if (!flag) return UNKNOWN;

  // Those who bring their own plugin turn off both, and that plugin then enforces.
  if (configs.some((config) => settingIn(config, "flannel-backend")?.value === "none"))
    return UNKNOWN;
  const why = "k3s runs with --disable-network-policy, and its flannel enforces no policy.";
  return ignored("k3s", why, cite(flag, "the built-in policy controller is off"));
}

function onFlannel(snapshot: Snapshot, sign: Located): Enforcement {
  const shown = cite(sign, "the plugin is flannel");
  const plugin = pluginOf(snapshot);
  // Without an agent of its own, flannel is built into the installer, which may enforce policy.
  const runsAlone = plugin && agentsOf(snapshot, plugin).length > 0;
  const listing = snapshot.listing("pods", { namespace: "kube-system" });
  if (!runsAlone || !listing) return { ...UNKNOWN, ignoring: "flannel", evidence: [shown] };

  const why =
    "The network plugin is flannel, which does not enforce policies, and no policy controller runs beside it.";
  return ignored("flannel", why, shown, cite(listing, "no policy controller is listed"));
}
