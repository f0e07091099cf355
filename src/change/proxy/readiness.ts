// Whether a node can run kube-proxy in another mode, and what would differ that no path shows.

import { isDefined } from "../../base/collections.ts";
import { qualifiedName } from "../../model/facts/kube.ts";
import { pluginOf } from "../../model/platform/plugin-of.ts";
import { AWS_MARKING_CHAIN } from "../../model/platform/plugins/aws.ts";
import type { Mechanism } from "../../model/programmed/types.ts";
import { nodeAddresses, ownAddresses } from "../../model/query/addresses.ts";
import { atLeast, clusterVersion } from "../../model/query/cluster.ts";
import { kernelModes, proxySetting } from "../../model/query/proxy.ts";
import { settingsOf } from "../../model/query/settings.ts";
import type { Host, Snapshot } from "../../model/snapshot/snapshot.ts";
import { familyOf, formatIp } from "../../net/ip.ts";
import { IPVS_DEVICE } from "./ipvs.ts";
import { settingOf } from "./plan.ts";

/** The mode is an alpha feature in the two releases before it. */
const NFTABLES_RELEASE = "1.31";
const NFTABLES_KERNEL = "5.13";
/** kube-proxy gives all backends one weight, so these spread as evenly as a random choice. */
const EVEN_SCHEDULERS = ["rr", "wrr"];

export interface Readiness {
  /** Why kube-proxy would not start. */
  readonly obstacles: readonly string[];
  /** What may stop working, and has to be checked by a person. */
  readonly concerns: readonly string[];
  /** What differs in every such change. */
  readonly assumptions: readonly string[];
}

/** Empty if the host runs this mode already. */
export function readinessFor(
  snapshot: Snapshot,
  host: Host,
  from: Mechanism | undefined,
  mode: Mechanism,
): Readiness {
  if (from === mode) return { obstacles: [], concerns: [], assumptions: [] };

  const checks = [
    ...(from === "ipvs" ? [unevenScheduler] : []),
    ...(mode === "nftables" ? NFTABLES_CHECKS : []),
  ];
  return {
    obstacles: mode === "nftables" ? nftablesObstacles(snapshot, host) : [],
    concerns: checks.map((check) => check(snapshot, host)).filter(isDefined),
    assumptions: [localhostNodePorts(snapshot, host, from, mode)].filter(isDefined),
  };
}

/** nftables if every node is known to be ready for it. iptables mode runs wherever IPVS mode does. */
export function modeAfterIpvs(snapshot: Snapshot): Mechanism {
  const nodes = snapshot.hosts.filter(({ isNode }) => isNode);
  const isReady = (host: Host) => {
    const doubts = NFTABLES_CHECKS.map((check) => check(snapshot, host)).filter(isDefined);
    return doubts.length === 0 && nftablesObstacles(snapshot, host).length === 0;
  };
  return snapshot.listing("nodes") && nodes.length > 0 && nodes.every(isReady)
    ? "nftables"
    : "iptables";
}

const NFTABLES_CHECKS = [
  unknownVersions,
  secondaryAddresses,
  hostFirewall,
  calicoDataplane,
  awsConnectionMarks,
  foreignVirtualServers,
  masqueradeAll,
];

function proxyVersion(snapshot: Snapshot, host: Host): string | undefined {
  const configs = [...host.configs("kube-proxy"), ...snapshot.configs("kube-proxy")];
  return (configs.find(({ version }) => version)?.version ?? clusterVersion(snapshot))?.value;
}

function kernelOf(host: Host): string | undefined {
  return (
    host.facts("host-identity").find(({ kernel }) => kernel)?.kernel ?? host.node?.kernel?.value
  );
}

function hasNodePorts(snapshot: Snapshot): boolean {
  return snapshot.facts("service").some(({ ports }) => ports?.some(({ nodePort }) => nodePort));
}

function nftablesObstacles(snapshot: Snapshot, host: Host): string[] {
  const [version = "", kernel = ""] = [proxyVersion(snapshot, host), kernelOf(host)];
  const obstacles: string[] = [];
  if (atLeast(version, NFTABLES_RELEASE) === false)
    obstacles.push(
      `kube-proxy ${version} would not start: nftables mode needs ${NFTABLES_RELEASE}, or an alpha feature gate from 1.29. Upgrade first, or use iptables mode.`,
    );
  if (atLeast(kernel, NFTABLES_KERNEL) === false)
    obstacles.push(
      `kube-proxy would not start on ${host.name}: nftables mode needs Linux ${NFTABLES_KERNEL}, and it has ${kernel}. Upgrade first, or use iptables mode.`,
    );
  return obstacles;
}

function unknownVersions(snapshot: Snapshot, host: Host): string | undefined {
  const versions = [proxyVersion(snapshot, host), kernelOf(host)];
  if (versions.every((version = "") => atLeast(version, "0.0"))) return undefined;
  return `nftables mode needs kube-proxy ${NFTABLES_RELEASE} and Linux ${NFTABLES_KERNEL}, and not every node's versions were captured. Add the output of kubectl get nodes -o wide.`;
}

function unevenScheduler(snapshot: Snapshot, host: Host): string | undefined {
  const [set] = settingOf({ snapshot, host }, "ipvs-scheduler");
  const bound = host.facts("address").filter(({ device }) => device === IPVS_DEVICE);
  const seen = host
    .facts("virtual-server")
    .find(({ match }) => "ip" in match && match.ip === bound[0]?.ip);
  const scheduler = set ?? seen?.scheduler;
  if (!scheduler || EVEN_SCHEDULERS.includes(scheduler)) return undefined;
  return `The IPVS scheduler ${scheduler} has no counterpart: backends would be chosen at random. A Service whose clients must keep their backend needs sessionAffinity: ClientIP.`;
}

function secondaryAddresses(snapshot: Snapshot, host: Host): string | undefined {
  if (!hasNodePorts(snapshot) || settingOf({ snapshot, host }, "nodeport-addresses").length > 0)
    return undefined;
  const own = ownAddresses(host).map(({ ip }) => ip);
  const all = [...nodeAddresses(snapshot, host).map(({ value }) => value), ...own];
  const lost = own.filter((ip) => ip !== all.find((first) => familyOf(first) === familyOf(ip)));
  if (lost.length === 0) return undefined;
  return `Node ports would no longer answer on ${lost.map(formatIp).join(", ")} of ${host.name}, only on its primary address. If clients use them, list their ranges in nodePortAddresses.`;
}

/** An accept in one nftables table does not outrank a drop in another, so the mode adds none. */
function hostFirewall(snapshot: Snapshot, host: Host): string | undefined {
  const isStrict = host.facts("firewall-table").some((table) => {
    return table.baseChains().some(({ base, policy, rules }) => {
      const last = rules.at(-1);
      const refusesRest =
        last?.matches.length === 0 &&
        last.actions.some(({ type }) => type === "drop" || type === "reject");
      return base?.hook === "input" && (policy === "drop" || refusesRest);
    });
  });
  const checked = snapshot.facts("service").find((service) => service.healthCheckNodePort);
  if (!isStrict || !checked) return undefined;
  return `${host.name} has a firewall, which nftables mode does not open for load balancers' health checks. Allow their ports, such as TCP ${checked.healthCheckNodePort} of ${qualifiedName(checked)}.`;
}

function calicoDataplane(snapshot: Snapshot): string | undefined {
  const plugin = pluginOf(snapshot);
  if (plugin?.name !== "calico" && !plugin?.embeds.includes("calico")) return undefined;
  const modes = settingsOf(snapshot, "calico", "FELIX_NFTABLESMODE");
  if (modes.some(({ value }) => /^(enabled|auto)$/i.test(value))) return undefined;
  return "Calico must change to nftables with kube-proxy, and is not seen to. Set linuxDataplane: Nftables in its Installation, or nftablesMode: Enabled in its FelixConfiguration.";
}

/** Its chain and kube-proxy's would have one priority, so whichever is made later runs first. */
function awsConnectionMarks(snapshot: Snapshot, host: Host): string | undefined {
  const tables = host.facts("firewall-table");
  const marks = tables.length === 0 || tables.some((table) => table.chain(AWS_MARKING_CHAIN));
  if (pluginOf(snapshot)?.name !== "aws" || !marks) return undefined;
  return "The AWS plugin's iptables rules can then send Service traffic from pods of further cards out by the first card, where it is lost. Add the Service range to AWS_VPC_K8S_CNI_EXCLUDE_SNAT_CIDRS first.";
}

function foreignVirtualServers(snapshot: Snapshot, host: Host): string | undefined {
  const areSpared = settingOf({ snapshot, host }, "ipvs-exclude-cidrs").length > 0;
  const areOthers =
    host.facts("virtual-server").length > 0 &&
    !kernelModes(host).some(({ value }) => value === "ipvs");
  if (!areSpared && !areOthers) return undefined;
  return "In nftables mode kube-proxy empties the IPVS table as it starts, whatever excludeCIDRs says. Whatever else uses IPVS, such as keepalived or kube-vip, would lose its virtual servers.";
}

function masqueradeAll(snapshot: Snapshot, host: Host): string | undefined {
  const setting = proxySetting(snapshot, "masquerade-all", host);
  if (setting?.config.form !== "file" || !setting.values.some(({ value }) => value === "true"))
    return undefined;
  return "nftables mode does not read iptables.masqueradeAll. The paths were traced as if nftables.masqueradeAll were set too.";
}

/** Only iptables mode serves them. */
function localhostNodePorts(
  snapshot: Snapshot,
  host: Host,
  from: Mechanism | undefined,
  to: Mechanism,
): string | undefined {
  const isOff = settingOf({ snapshot, host }, "iptables-localhost-nodeports").includes("false");
  if (isOff || !hasNodePorts(snapshot)) return undefined;
  if (from === "iptables")
    return `No client uses a node port on 127.0.0.1, which ${to} mode does not serve by default.`;
  if (to !== "iptables") return undefined;
  return "Node ports may also answer on 127.0.0.1, for which kube-proxy turns route_localnet on. iptables.localhostNodePorts: false prevents it.";
}
