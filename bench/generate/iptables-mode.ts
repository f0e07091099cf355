import { backendsOn, type Cluster, type Node, POD_RANGE, type Service } from "./cluster.ts";
import { comment, FORWARD_RULES, iptablesSave, PORTAL_RULES } from "./iptables-save.ts";
import { shuffled } from "./random.ts";

const NEW = "-m conntrack --ctstate NEW";
const PORTALS = `${NEW} ${comment("kubernetes service portals")} -j KUBE-SERVICES`;

/** kube-proxy's rules as it writes them for large clusters: endpoints have no comments. */
export function iptablesModeFiles(cluster: Cluster, node: Node): Map<string, string[]> {
  const services = shuffled(cluster.services, node.name);
  const backed = services.filter((service) => service.pods.length > 0);
  const empty = services.filter((service) => service.pods.length === 0);

  const saved = iptablesSave(node, {
    filter: [...FORWARD_RULES, `FORWARD ${PORTALS}`, `OUTPUT ${PORTALS}`, ...empty.map(rejection)],
    nat: [
      ...PORTAL_RULES,
      ...backed.flatMap((service) => serviceRules(node, service)),
      `KUBE-SERVICES ${comment("kubernetes service nodeports; NOTE: this must be the last rule in this chain")} -m addrtype --dst-type LOCAL -j KUBE-NODEPORTS`,
    ],
  });
  return new Map([
    ["iptables-save.txt", saved],
    ["nft.txt", asNftShowsIt(saved)],
  ]);
}

function rejection({ namespace, name, clusterIp }: Service): string {
  const label = comment(`${namespace}/${name}:http has no endpoints`);
  return `KUBE-SERVICES -d ${clusterIp}/32 -p tcp ${label} -m tcp --dport 80 -j REJECT --reject-with icmp-port-unreachable`;
}

function serviceRules(node: Node, service: Service): string[] {
  const { hash, clusterIp, nodePort } = service;
  const port = `${service.namespace}/${service.name}:http`;
  const toClusterIp = `-d ${clusterIp}/32 -p tcp ${comment(`${port} cluster IP`)} -m tcp --dport 80`;

  const external = [
    `KUBE-NODEPORTS -p tcp ${comment(port)} -m tcp --dport ${nodePort} -j KUBE-EXT-${hash}`,
    `KUBE-EXT-${hash} ${comment(`masquerade traffic for ${port} external destinations`)} -j KUBE-MARK-MASQ`,
    `KUBE-EXT-${hash} -j KUBE-SVC-${hash}`,
  ];
  const endpoints = backendsOn(node, service).flatMap((backend, index, all) => [
    `KUBE-SVC-${hash} ${oneIn(all.length - index)}-j KUBE-SEP-${backend.hash}`,
    `KUBE-SEP-${backend.hash} -s ${backend.ip}/32 -j KUBE-MARK-MASQ`,
    `KUBE-SEP-${backend.hash} -p tcp -m tcp -j DNAT --to-destination ${backend.ip}:8080`,
  ]);

  return [
    `KUBE-SERVICES ${toClusterIp} -j KUBE-SVC-${hash}`,
    `KUBE-SVC-${hash} ! -s ${POD_RANGE} ${toClusterIp} -j KUBE-MARK-MASQ`,
    ...endpoints,
    ...(nodePort ? external : []),
  ];
}

function oneIn(choices: number): string {
  const probability = Math.round(2 ** 31 / choices) / 2 ** 31;
  return choices > 1 ? `-m statistic --mode random --probability ${probability.toFixed(11)} ` : "";
}

const COUNTER = "counter packets 0 bytes 0";
const NFT_PHRASES: readonly (readonly [RegExp, string])[] = [
  [/-m comment --comment "[^"]*" |\/32/g, ""],
  [/! -s /, "ip saddr != "],
  [/! -d /, "ip daddr != "],
  [/-s /, "ip saddr "],
  [/-d /, "ip daddr "],
  [/-p tcp/, "meta l4proto tcp"],
  [/-m tcp --dport/, "tcp dport"],
  [/-m tcp /, ""],
  [/-m statistic --mode random --probability \S+/, "meta random & 2147483647 < 429496730"],
  [/-j DNAT --to-destination/, `${COUNTER} dnat to`],
  [/-j (?=KUBE|FLANNEL)/, `${COUNTER} jump `],
  [/-[mj] .*/, `${COUNTER} xt target "other"`],
];

/**
 * The collector also runs `nft list ruleset`, which prints the rules of iptables-nft a second time.
 * This has that copy's size and shape; rare matches and probabilities are not translated.
 */
function asNftShowsIt(saved: readonly string[]): string[] {
  const lines: string[] = [];
  let open: string | undefined;

  for (const line of saved) {
    if (line.startsWith("*")) {
      lines.push(`table ip ${line.slice(1)} {`);
    } else if (line === "COMMIT") {
      lines.push("\t}", "}");
      open = undefined;
    } else if (line.startsWith("-A ")) {
      const [, chain = "", rule = ""] = /^-A (\S+) (.*)/.exec(line) ?? [];
      if (chain !== open) lines.push(...(open ? ["\t}", ""] : []), `\tchain ${chain} {`);
      open = chain;
      lines.push(`\t\t${NFT_PHRASES.reduce((text, [from, to]) => text.replace(from, to), rule)}`);
    }
  }
  return lines;
}
