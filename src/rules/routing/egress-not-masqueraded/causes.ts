import {
  addressIn,
  type Chain,
  contains,
  type FirewallRule,
  type FirewallTable,
  type Fix,
  type FixStep,
  formatNetwork,
  type Host,
  type Ip,
  type Located,
  oneOf,
  type Prefix,
  patchOf,
  pluginOf,
  podRanges,
  rangesOfNode,
  restartPlugin,
  run,
  type Snapshot,
  setPluginSetting,
  settingsOf,
} from "../../kit/index.ts";
import type { Signs } from "./signs.ts";

/** What shows that pods' packets keep their source address. */
export interface Cause {
  readonly at: Located;
  /** A sentence. */
  readonly text: string;
  readonly range?: Prefix;
  readonly host?: Host;
  readonly fix: Fix;
}

const ROUTE_BACK: FixStep = {
  text: "Have the network's router send the pod range back to the nodes, by static routes or BGP, and translate it on the way out.",
};

export function causesOf(snapshot: Snapshot, { pod, fromNode }: Signs): Cause[] {
  const configured = [...calicoPools(snapshot, pod), ...ciliumSetting(snapshot)];
  if (configured.length > 0) return configured;
  const plugin = pluginOf(snapshot);
  if (plugin?.mayBypassNetfilter) return [];
  const missing = snapshot.hosts.flatMap((host) => missingRule(snapshot, host, pod));
  if (!plugin?.routedByCloud) return missing;

  // A cloud's gateway may translate for the pods, but then they get out wherever their node does.
  if (!fromNode || !plugin.setups[0].masquerade) return [];
  // One setting is behind every node's rules.
  return missing.map(({ at, text }) => ({ at, text, fix: masqueradeInCloud(snapshot) }));
}

function masqueradeInCloud(snapshot: Snapshot): Fix {
  const otherwise = "Have the network plugin masquerade what leaves the cloud's network.";
  const byGateway = {
    text: "Give the pods' subnets a route through a NAT gateway. An internet gateway translates only a node's own address.",
  };
  return oneOf(...setPluginSetting(snapshot, { key: "masquerade", value: true, otherwise }), [
    byGateway,
  ]);
}

function calicoPools(snapshot: Snapshot, pod: Ip | undefined): Cause[] {
  return snapshot.facts("address-pool").flatMap(({ name, natOutgoing, ranges, disabled }) => {
    const range = ranges?.[0]?.value;
    if (natOutgoing?.value !== false || !range || !("length" in range)) return [];
    // A disabled pool often only names addresses to which traffic is not to be translated.
    const isUsed =
      pod === undefined ? !disabled && typeof range.ip === "number" : contains(range, pod);
    if (!isUsed) return [];
    const step = {
      text: "Turn on natOutgoing. If Calico's operator manages the pool, set natOutgoing: Enabled for it in the Installation instead.",
      command: patchOf(
        { type: "ippools.crd.projectcalico.org", name },
        { spec: { natOutgoing: true } },
        "merge",
      ),
    };
    const text = `Calico's pool ${name} (${formatNetwork(range)}) has natOutgoing off.`;
    return [{ at: natOutgoing, text, range, fix: oneOf([step], [ROUTE_BACK]) }];
  });
}

function ciliumSetting(snapshot: Snapshot): Cause[] {
  const [at] = settingsOf(snapshot, "cilium", "enable-ipv4-masquerade", "masquerade");
  const [ipam] = settingsOf(snapshot, "cilium", "ipam");
  const isRoutedByCloud = ["eni", "azure", "alibabacloud"].includes(ipam?.value ?? "");
  if (at?.value !== "false" || isRoutedByCloud) return [];
  const steps = [
    { text: "Set this among Cilium's Helm values.", snippet: "enableIPv4Masquerade: true" },
    ...restartPlugin(snapshot, "It reads the setting as it starts."),
  ];
  return [{ at, text: "Cilium's masquerading is off.", fix: oneOf(steps, [ROUTE_BACK]) }];
}

function missingRule(snapshot: Snapshot, host: Host, pod: Ip | undefined): Cause[] {
  const hooked = host.facts("firewall-table").flatMap((table) => {
    const chains = table.family === 6 ? [] : table.baseChains();
    const nat = chains.filter(({ base }) => base?.hook === "postrouting" && base.type === "nat");
    return nat.map((chain) => ({ table, chain }));
  });
  const ranges = [...rangesOfNode(snapshot, host), ...podRanges(snapshot)].map(
    ({ value }) => value,
  );
  const range = ranges.find(({ ip }) => typeof ip === "number");
  const source = range ? addressIn(range) : pod;
  // With kube-proxy in nftables mode, iptables may have no nat table at all.
  const showsAll = host.listing("firewall-tables", { family: 4 }) && host.listing("nft-tables");
  const first = hooked.find(({ table }) => table.name === "nat" || showsAll);
  if (!first || host.facts("firewall-table").some((table) => table.legacyTablesPresent)) return [];
  if (hooked.some(({ table, chain }) => mayTranslate(table, chain, source, new Set()))) return [];

  const text = `No rule on ${host.name} masquerades what its pods send out.`;
  return [{ at: first.chain, text, range, host, fix: restoreRule(snapshot, host) }];
}

/** Whatever is not captured or not understood may translate. */
function mayTranslate(
  table: FirewallTable,
  chain: Chain | undefined,
  source: Ip | undefined,
  seen: Set<string>,
): boolean {
  if (!chain?.whole) return true;
  if (seen.has(chain.name)) return false;
  seen.add(chain.name);
  const rules = chain.rules.filter((rule) => !isForOthers(rule, source));
  return rules
    .flatMap(({ actions }) => actions)
    .some((action) => {
      if (action.type !== "jump" && action.type !== "goto") {
        return ["masquerade", "snat", "map", "unknown"].includes(action.type);
      }
      return (
        !FOR_SERVICES.test(action.chain) &&
        mayTranslate(table, table.chain(action.chain), source, seen)
      );
    });
}

/** These translate only what went to a Service or a host port. */
const FOR_SERVICES = /^(?:KUBE-POSTROUTING|CNI-HOSTPORT-MASQ|masquerading)$/;

function isForOthers({ matches }: FirewallRule, source: Ip | undefined): boolean {
  return matches.some((match) => {
    if (match.type !== "field") return false;
    if (match.field === "outInterface")
      return match.values.includes("docker0") && (source === undefined || !match.negated);
    if (match.field !== "source" || match.negated || source === undefined) return false;
    // The bridge plugin writes one rule for each pod, so a single address may be a pod's.
    return match.values.every((value) => {
      return (
        typeof value === "object" &&
        "length" in value &&
        value.length < 32 &&
        !contains(value, source)
      );
    });
  });
}

export function restoreRule(snapshot: Snapshot, host?: Host): Fix {
  const range = podRanges(snapshot).find(({ value }) => typeof value.ip === "number");
  const pods = range ? formatNetwork(range.value) : "POD_RANGE";
  const byPlugin = [
    {
      text: "Make sure that the network plugin is set to masquerade, for the range that pods really have: flannel's --ip-masq, the bridge plugin's ipMasq, or Calico's natOutgoing.",
    },
    ...restartPlugin(snapshot, "It writes its rules again.", host?.named ? [host.name] : []),
  ];
  const byHand = {
    text: "Add the rule on each such node, and to whatever restores its firewall at boot.",
    command: run`iptables -t nat -A POSTROUTING -s ${pods} ! -d ${pods} -j MASQUERADE`,
  };
  return oneOf(byPlugin, [byHand], [ROUTE_BACK]);
}
