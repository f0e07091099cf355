import {
  addressesOf,
  devicesOf,
  HOSTS,
  type HostName,
  type Network,
  PORTS,
  podAddresses,
  SERVICE_NET,
} from "./network.ts";
import type { Random } from "./random.ts";
import { drawPrefix } from "./routing.ts";

export type Hook = "PREROUTING" | "INPUT" | "FORWARD" | "OUTPUT" | "POSTROUTING";

/** A rule, or a part of one, as iptables and as nft spell it. */
export type Text = readonly [iptables: string, nft: string];

export interface Context {
  readonly random: Random;
  readonly network: Network;
  readonly host: HostName;
  readonly hook: Hook;
}

/** The host of SERVICE_NET that is balanced at random. */
export const BALANCED_HOST = 9;

export function join(parts: readonly Text[]): Text {
  return [parts.map(([text]) => text).join(" "), parts.map(([, text]) => text).join(" ")];
}

function ip({ network }: Context): string {
  return network.family === 4 ? "ip" : "ip6";
}

function portMatch({ random }: Context, protocol = random.pick(["tcp", "tcp", "udp"])): Text {
  const port = random.pick(protocol === "udp" ? [...PORTS, 4789] : PORTS);
  return random.pick<Text>([
    [`-p ${protocol}`, `meta l4proto ${protocol}`],
    [`-p ${protocol} --dport ${port}`, `${protocol} dport ${port}`],
    [`-p ${protocol} ! --dport ${port}`, `${protocol} dport != ${port}`],
    [`-p ${protocol} --sport 80:81`, `${protocol} sport 80-81`],
    [`-p ${protocol} -m multiport --dports 81,8000:9000`, `${protocol} dport { 81, 8000-9000 }`],
  ]);
}

/** Each kind at most once, since iptables refuses a repeated option. */
function drawMatches(context: Context, count: number): Text[] {
  const { random, network, host, hook } = context;
  const maybeNot = (option: string, field: string, value: string, nftValue = value): Text =>
    random.chance(0.2)
      ? [`! ${option} ${value}`, `${field} != ${nftValue}`]
      : [`${option} ${value}`, `${field} ${nftValue}`];
  const device = (option: string, field: string): Text => {
    const name = random.pick([...devicesOf(host), "eth+"]);
    return maybeNot(option, field, name, `"${name.replace("+", "*")}"`);
  };
  const state = random.pick(["NEW", "ESTABLISHED,RELATED", "INVALID", "UNTRACKED"]);
  const bit = random.pick([1, 2]);

  const kinds: Text[] = [
    maybeNot("-s", `${ip(context)} saddr`, drawPrefix(network, random)),
    maybeNot("-d", `${ip(context)} daddr`, drawPrefix(network, random)),
    random.chance(0.8)
      ? [`-m conntrack --ctstate ${state}`, `ct state ${state.toLowerCase()}`]
      : ["-m conntrack --ctstate DNAT", "ct status dnat"],
    [`-m mark --mark ${bit}/${bit}`, `meta mark & ${bit} == ${bit}`],
    [`-m connmark --mark ${bit}/${bit}`, `ct mark & ${bit} == ${bit}`],
    ["-m addrtype --dst-type LOCAL", "fib daddr type local"],
    random.pick<Text>([
      ["-m set --match-set nets src", `${ip(context)} saddr @nets`],
      ["-m set ! --match-set nets dst", `${ip(context)} daddr != @nets`],
      ["-m set --match-set doors dst,dst", `${ip(context)} daddr . meta l4proto . th dport @doors`],
    ]),
  ];
  if (hook !== "OUTPUT" && hook !== "POSTROUTING") kinds.push(device("-i", "iifname"));
  if (hook !== "INPUT" && hook !== "PREROUTING") kinds.push(device("-o", "oifname"));
  return [...new Set(random.several(count, count, () => random.pick(kinds)))];
}

export function drawCondition(context: Context): Text {
  const { random } = context;
  const withPort = random.chance(0.5);
  const others = drawMatches(context, random.pick(withPort ? [0, 1, 1] : [1, 2, 2]));
  return join(withPort ? [portMatch(context), ...others] : others);
}

export function drawFilterRule(context: Context): Text {
  const { random, network } = context;
  if (random.chance(0.08)) {
    const reset: Text = ["-j REJECT --reject-with tcp-reset", "reject with tcp reset"];
    return join([portMatch(context, "tcp"), ...drawMatches(context, 1), reset]);
  }

  const errors: Text[] =
    network.family === 4
      ? [
          ["icmp-host-prohibited", "icmp type host-prohibited"],
          ["icmp-net-unreachable", "icmp type net-unreachable"],
        ]
      : [
          ["icmp6-adm-prohibited", "icmpv6 type admin-prohibited"],
          ["icmp6-no-route", "icmpv6 type no-route"],
        ];
  const [error, nftError] = random.pick(errors);
  const action = random.pick<Text>([
    ["-j ACCEPT", "accept"],
    ["-j ACCEPT", "accept"],
    ["-j DROP", "drop"],
    ["-j RETURN", "return"],
    ["-j REJECT", "reject"],
    [`-j REJECT --reject-with ${error}`, `reject with ${nftError}`],
  ]);
  return join([drawCondition(context), action]);
}

export function drawMangleRule(context: Context): Text {
  const bit = context.random.pick([1, 2]);
  const action = context.random.pick<Text>([
    [`-j MARK --or-mark ${bit}`, `meta mark set meta mark | ${bit}`],
    [`-j MARK --set-mark ${bit}`, `meta mark set ${bit}`],
    [`-j MARK --xor-mark ${bit}`, `meta mark set meta mark ^ ${bit}`],
    ["-j CONNMARK --save-mark", "ct mark set meta mark"],
    ["-j CONNMARK --restore-mark", "meta mark set ct mark"],
  ]);
  return join([drawCondition(context), action]);
}

export function drawRawRule(context: Context): Text {
  if (context.hook === "PREROUTING" && context.random.chance(0.3)) {
    const device = context.random.pick(devicesOf(context.host));
    return [
      `-i ${device} -m rpfilter --invert -j DROP`,
      `iifname "${device}" fib saddr . iif oif missing drop`,
    ];
  }
  return join([portMatch(context), ["-j CT --notrack", "notrack"]]);
}

function dnatTo(context: Context): Text {
  const { random, network } = context;
  const hosts = HOSTS.flatMap((host) => addressesOf(network, host));
  const address = random.pick(random.chance(0.6) ? podAddresses(network) : hosts);
  const bracketed = network.family === 4 ? address : `[${address}]`;
  const target = random.chance(0.6) ? `${bracketed}:${random.pick(PORTS)}` : address;
  return [`-j DNAT --to-destination ${target}`, `dnat ${ip(context)} to ${target}`];
}

export function drawDestinationNat(context: Context): Text[] {
  const { random, network } = context;
  const service = (host: number): Text => {
    const address = network.address(SERVICE_NET, host);
    const protocol = random.pick(["tcp", "tcp", "udp"]);
    return [
      `-d ${address} -p ${protocol}`,
      `${ip(context)} daddr ${address} meta l4proto ${protocol}`,
    ];
  };
  const half: Text = ["-m statistic --mode random --probability 0.5", "numgen random mod 2 == 0"];
  const balanced = service(BALANCED_HOST);
  const redirect: Text = ["-j REDIRECT --to-ports 80", "redirect to :80"];

  return [
    ...[1, 2, 1, 2].map((host) => join([service(host), dnatTo(context)])),
    join([balanced, half, dnatTo(context)]),
    join([balanced, dnatTo(context)]),
    ...random.several(0, 1, () => {
      const action = random.chance(0.5) ? redirect : dnatTo(context);
      return join([portMatch(context, "tcp"), ...drawMatches(context, 1), action]);
    }),
  ];
}

export function drawSourceNat(context: Context): Text {
  const { random, network, host } = context;
  const address = random.pick(addressesOf(network, host));
  const action = random.pick<Text>([
    ["-j MASQUERADE", "masquerade"],
    ["-j MASQUERADE", "masquerade"],
    [`-j SNAT --to-source ${address}`, `snat ${ip(context)} to ${address}`],
    ["-j RETURN", "return"],
  ]);
  const translated: Text = ["-m conntrack --ctstate DNAT", "ct status dnat"];
  return join([random.chance(0.3) ? translated : drawCondition(context), action]);
}
