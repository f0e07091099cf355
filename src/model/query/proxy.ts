import { isDefined } from "../../base/collections.ts";
import type { Config } from "../facts/config.ts";
import type { VirtualServer } from "../facts/host.ts";
import type { Located, Stated } from "../facts/source.ts";
import { looksLikeApiService } from "../platform/ports.ts";
import { proxyChainRole } from "../programmed/chains.ts";
import { MECHANISMS, type Mechanism } from "../programmed/types.ts";
import { derived, type FactSet, type Host, type Snapshot } from "../snapshot/snapshot.ts";
import { boundAddresses } from "./addresses.ts";
import { atLeast, clusterVersion, devicesOf } from "./cluster.ts";
import { settingIn, valuesIn } from "./settings.ts";

export interface ProxyMode extends Stated<Mechanism> {
  /** Strongest first: kube-proxy said so, the kernel shows its work, a setting, someone's word. */
  readonly basis: "running" | "kernel" | "config" | "claim";
}

/** The mode on one host, or in the cluster. A host that shows none is taken to be like the rest. */
export function proxyMode(snapshot: Snapshot, host?: Host): ProxyMode | undefined {
  return (host && modeOnHost(host)) ?? modeOfCluster(snapshot);
}

const modeOnHost = derived((host: Host): ProxyMode | undefined => {
  return runningMode(host) ?? soleKernelMode(host) ?? configuredMode(host);
});

const modeOfCluster = derived((snapshot: Snapshot): ProxyMode | undefined => {
  const claim = snapshot.claims("proxy-mode")[0];
  return (
    runningMode(snapshot) ??
    snapshot.hosts.map(soleKernelMode).find(isDefined) ??
    configuredMode(snapshot) ??
    asMode(balancedService(snapshot, snapshot), "ipvs", "kernel") ??
    (claim && asMode(claim, claim.name, "claim"))
  );
});

/** kube-proxy's own last word. */
export function runningMode(store: FactSet): ProxyMode | undefined {
  const asked = store.configs("kube-proxy").find(({ form }) => form === "running");
  const answer = asked && settingIn(asked, "proxy-mode");
  if (answer) return asMode(answer, answer.value, "running");

  const said = store.messages("proxy-running-mode").map((message) => {
    return asMode(message.latest.at(-1) ?? message, message.name, "running");
  });
  const [first] = said;
  const sameLog = said.filter((mode) => mode?.source === first?.source).filter(isDefined);
  return sameLog.sort((a, b) => a.line - b.line).at(-1);
}

/** The mode that the settings ask for. */
export function configuredMode(store: FactSet): ProxyMode | undefined {
  for (const config of effectiveConfigs(store)) {
    const setting = settingIn(config, "proxy-mode");
    if (setting) return asMode(setting, setting.value || "iptables", "config");
  }
  return undefined;
}

/** Each mode whose work this host's kernel shows. More than one means leftovers. */
export const kernelModes = derived((host: Host): readonly ProxyMode[] => {
  const tables = host.facts("firewall-table");
  const nftables = tables.find((table) => table.name === "kube-proxy");
  return [
    asMode(ipvsSign(host), "ipvs", "kernel"),
    asMode(iptablesSign(host), "iptables", "kernel"),
    asMode(nftables, "nftables", "kernel"),
  ].filter(isDefined);
});

function soleKernelMode(host: Host): ProxyMode | undefined {
  const modes = kernelModes(host);
  return modes.length === 1 ? modes[0] : undefined;
}

/** Virtual servers alone could be keepalived's or kube-vip's, so only kube-proxy's own marks count. */
function ipvsSign(host: Host): Located | undefined {
  const device = devicesOf(host).get("kube-ipvs0");
  const filledSet = host.facts("ipset").find((set) => {
    const isProxySet = /^KUBE-(6-)?(CLUSTER-IP|IPVS-IPS)$/.test(set.name);
    return isProxySet && !set.elements()[Symbol.iterator]().next().done;
  });
  return (device && (boundAddresses(host)[0] ?? device)) ?? filledSet ?? apiServiceInIpvs(host);
}

/** A virtual server for a Service's ClusterIP, which only a service proxy makes. */
export function balancedService(cluster: FactSet, host: FactSet): Located | undefined {
  const addresses = cluster.facts("service").flatMap(({ clusterIps }) => clusterIps ?? []);
  const clusterIps = new Set(addresses.map(({ value }) => value));
  return host
    .facts("virtual-server")
    .find(({ match }) => "ip" in match && clusterIps.has(match.ip));
}

export function apiServiceInIpvs(store: FactSet): VirtualServer | undefined {
  return store.facts("virtual-server").find(({ match }) => {
    return "ip" in match && looksLikeApiService(match);
  });
}

function iptablesSign(host: Host): Located | undefined {
  for (const table of host.facts("firewall-table")) {
    if (table.name !== "nat") continue;
    for (const chain of table.chains()) {
      const role = proxyChainRole(chain.name);
      if (role === "service" || role === "local" || role === "endpoint") return chain;
    }
  }
  return undefined;
}

function asMode(
  at: Located | undefined,
  name: string | undefined,
  basis: ProxyMode["basis"],
): ProxyMode | undefined {
  const value = MECHANISMS.find((mode) => mode === name?.toLowerCase());
  return at && value && { source: at.source, line: at.line, value, basis };
}

/** What kube-proxy really reads, nearest first. Beside `--config`, its flags are ignored. */
function effectiveConfigs(store: FactSet): Config[] {
  const read = store.configs("kube-proxy").filter((config) => {
    if (config.form === "running") return false;
    return config.form !== "flags" || config.via !== undefined || !config.settings.has("config");
  });
  return read.sort((a, b) => Number(a.via !== undefined) - Number(b.via !== undefined));
}

export interface ProxySetting {
  /** Empty when it is known not to be set; one empty string when it is set to nothing. */
  readonly values: readonly Stated<string>[];
  /** The configuration that sets it, or that would. */
  readonly config: Config;
}

/** One of kube-proxy's settings, by flag name. Undefined when what was captured does not tell. */
export function proxySetting(
  snapshot: Snapshot,
  key: string,
  host?: Host,
): ProxySetting | undefined {
  const configs = [...(host ? effectiveConfigs(host) : []), ...effectiveConfigs(snapshot)];
  const config =
    configs.find(({ settings }) => settings.has(key)) ?? configs.find(({ whole }) => whole);
  return config && { values: valuesIn(config, key), config };
}

/** Whether kube-proxy's release puts a Service's address on kube-ipvs0 even on the node that owns it. */
export function bindsOwnAddresses(snapshot: Snapshot): boolean {
  return atLeast(clusterVersion(snapshot)?.value ?? "", "1.27.2") === false;
}
