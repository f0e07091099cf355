import {
  BRIDGE_NET,
  devicesOf,
  type HostName,
  type Network,
  neighboursOf,
  podAddresses,
  ROUTED_NET,
  SERVICE_NET,
} from "./network.ts";
import type { Random } from "./random.ts";

export function drawPrefix(network: Network, random: Random): string {
  if (random.chance(0.25)) return random.pick(podAddresses(network));
  return network.subnet(random.pick([1, 2, 3, BRIDGE_NET, ROUTED_NET, SERVICE_NET]));
}

/** `ip -batch` lines: extra routes, and rules that lead to a second table. */
export function drawRouting(network: Network, host: HostName, random: Random): string[] {
  const route = (table: string): string => {
    const to = table !== "main" && random.chance(0.3) ? "default" : drawPrefix(network, random);
    const place = `table ${table} metric ${random.pick([0, 5, 2000])}`;
    return random.chance(0.7)
      ? `route replace ${to} via ${random.pick(neighboursOf(network, host))} ${place}`
      : `route replace ${random.pick(["blackhole", "unreachable", "prohibit", "throw"])} ${to} ${place}`;
  };

  const rule = (): string => {
    const selector = random.pick([
      `fwmark ${random.pick(["0x1", "0x2/0x2", "0x1/0x1"])}`,
      `from ${drawPrefix(network, random)}`,
      `to ${drawPrefix(network, random)}`,
      `iif ${random.pick(devicesOf(host))}`,
      "ipproto tcp dport 80",
      "not fwmark 0x1/0x1",
    ]);
    const action = random.pick(["lookup 100", "lookup 100", "lookup 100 suppress_prefixlength 0"]);
    return `rule add priority ${100 + Math.floor(random.fraction() * 900)} ${selector} ${action}`;
  };

  const inMain = random.chance(0.2) ? [route("main")] : [];
  if (random.chance(0.65)) return inMain;
  return [...inMain, ...random.several(1, 2, () => route("100")), ...random.several(1, 2, rule)];
}

export function drawSysctls(host: HostName, random: Random): string[] {
  const forwards = Number(random.chance(0.95));
  const bridged = Number(random.chance(0.8));
  const filter = (): number => random.pick([0, 0, 0, 1, 2]);
  const cards = devicesOf(host).filter((device) => device.startsWith("eth"));
  return [
    `net.ipv4.ip_forward=${forwards}`,
    `net.ipv6.conf.all.forwarding=${forwards}`,
    `net.bridge.bridge-nf-call-iptables=${bridged}`,
    `net.bridge.bridge-nf-call-ip6tables=${bridged}`,
    `net.ipv4.conf.all.rp_filter=${filter()}`,
    `net.ipv4.conf.all.src_valid_mark=${Number(random.chance(0.2))}`,
    ...cards.map((device) => `net.ipv4.conf.${device}.rp_filter=${filter()}`),
  ];
}
