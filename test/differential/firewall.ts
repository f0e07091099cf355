import { type HostName, type Network, podAddresses } from "./network.ts";
import type { Random } from "./random.ts";
import { drawPrefix } from "./routing.ts";
import {
  type Context,
  drawCondition,
  drawDestinationNat,
  drawFilterRule,
  drawMangleRule,
  drawRawRule,
  drawSourceNat,
  type Hook,
  join,
  type Text,
} from "./rules.ts";

/** A program, and what it reads from standard input. */
export interface Load {
  readonly command: string;
  readonly input: string;
}

type Table = "raw" | "mangle" | "nat" | "filter";

interface Chain {
  readonly table: Table;
  readonly hook: Hook;
  readonly policy: "ACCEPT" | "DROP";
  readonly rules: readonly Text[];
  /** A user chain that `rules` lead to. */
  readonly inner: readonly Text[];
}

interface Sets {
  readonly net: string;
  readonly door: string;
}

const ESTABLISHED: Text = [
  "-m conntrack --ctstate ESTABLISHED,RELATED -j ACCEPT",
  "ct state established,related accept",
];

/** Neighbour discovery passes through the firewall, unlike ARP. The tracer takes it as allowed. */
const DISCOVERY: Text[] = [135, 136].map((type) => [
  `-p ipv6-icmp --icmpv6-type ${type} -j ACCEPT`,
  `icmpv6 type ${type} accept`,
]);

function filterChain(context: Context): Chain {
  const { random, hook } = context;
  const closed = random.chance(0.08);
  const rules = random.several(0, 2, () => drawFilterRule(context));
  const leap = random.pick<Text>([
    [`-j in-${hook}`, `jump filter-in-${hook}`],
    [`-g in-${hook}`, `goto filter-in-${hook}`],
  ]);

  if (random.chance(0.5)) rules.unshift(join([drawCondition(context), leap]));
  if (closed) rules.push(join([drawCondition(context), ["-j ACCEPT", "accept"]]));
  if (closed || random.chance(0.5)) rules.unshift(ESTABLISHED);
  const inner = random.several(1, 2, () => drawFilterRule(context));
  return { table: "filter", hook, policy: closed ? "DROP" : "ACCEPT", rules, inner };
}

function drawChains(base: Omit<Context, "hook">, rewrites: boolean): Chain[] {
  const { random, network } = base;
  const plain = (table: Table, hook: Hook, draw: (context: Context) => Text[]): Chain => {
    return { table, hook, policy: "ACCEPT", rules: draw({ ...base, hook }), inner: [] };
  };

  const chains = (["INPUT", "FORWARD", "OUTPUT"] as const).map((hook) =>
    filterChain({ ...base, hook }),
  );
  for (const hook of rewrites ? (["PREROUTING", "OUTPUT"] as const) : []) {
    chains.push(
      plain("raw", hook, (context) => (random.chance(0.1) ? [drawRawRule(context)] : [])),
      plain("mangle", hook, (context) => random.several(0, 3, () => drawMangleRule(context))),
      plain("nat", hook, drawDestinationNat),
    );
  }
  if (rewrites) {
    chains.push(
      plain("nat", "POSTROUTING", (context) => random.several(0, 3, () => drawSourceNat(context))),
    );
  }

  if (network.family === 4) return chains;
  return chains.map((chain) => ({ ...chain, rules: [...DISCOVERY, ...chain.rules] }));
}

function asIptables(chains: readonly Chain[]): string {
  const tables = [...new Set(chains.map(({ table }) => table))];
  const lines = tables.flatMap((table) => {
    const own = chains.filter((chain) => chain.table === table);
    return [
      `*${table}`,
      ...own.flatMap(({ hook, policy }) => [`:${hook} ${policy}`, `:in-${hook} -`]),
      ...own.flatMap(({ hook, rules, inner }) => [
        ...rules.map(([text]) => `-A ${hook} ${text}`),
        ...inner.map(([text]) => `-A in-${hook} ${text}`),
      ]),
      "COMMIT",
    ];
  });
  return `${lines.join("\n")}\n`;
}

function asNft(
  chains: readonly Chain[],
  { random, network }: Omit<Context, "hook">,
  sets: Sets,
): string {
  const address = `ipv${network.family}_addr`;
  const body = (rules: readonly Text[]): string => rules.map(([, text]) => text).join("\n");
  const blocks = chains.map(({ table, hook, policy, rules, inner }) => {
    const priority = {
      raw: -300,
      mangle: -150,
      nat: hook === "POSTROUTING" ? 100 : -100,
      filter: random.pick([-120, -10, 10]),
    }[table];
    const routes = table === "mangle" && hook === "OUTPUT";
    const type = table === "nat" ? "nat" : routes ? "route" : "filter";
    return `chain ${table}-in-${hook} {\n${body(inner)}\n}
      chain ${table}-${hook} {
        type ${type} hook ${hook.toLowerCase()} priority ${priority}; policy ${policy.toLowerCase()};
        ${body(rules)}
      }`;
  });
  return `table inet host {
    set nets { type ${address}; flags interval; elements = { ${sets.net} } }
    set doors { type ${address} . inet_proto . inet_service; elements = { ${sets.door} . tcp . 80 } }
    ${blocks.join("\n")}
  }\n`;
}

/** One or two backends. Only the first marks and translates, since their order is not captured. */
export function drawFirewall(network: Network, host: HostName, random: Random): Load[] {
  const context = { random, network, host };
  const sets = { net: drawPrefix(network, random), door: random.pick(podAddresses(network)) };
  const family = network.family === 4 ? "inet" : "inet6";
  const ipsets = `create nets hash:net family ${family}\nadd nets ${sets.net}
create doors hash:ip,port family ${family}\nadd doors ${sets.door},tcp:80\n`;

  const backends = new Set(random.several(1, 2, () => random.pick(["legacy", "nft", "native"])));
  const loads = [...backends].map((backend, position) => {
    const chains = drawChains(context, position === 0);
    if (backend === "native") return { command: "nft -f -", input: asNft(chains, context, sets) };
    const program = network.family === 4 ? "iptables" : "ip6tables";
    return { command: `${program}-${backend}-restore`, input: asIptables(chains) };
  });
  return [{ command: "ipset restore", input: ipsets }, ...loads];
}
