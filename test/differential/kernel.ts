import { execFileSync } from "node:child_process";
import { drawFirewall } from "./firewall.ts";
import {
  addressesOf,
  BRIDGE_NET,
  HOSTS,
  type HostName,
  hostCommands,
  NAMESPACES,
  type Network,
  PODS,
  podCommands,
  ROUTED_NET,
  tunnelEnd,
  wiring,
} from "./network.ts";
import type { Random } from "./random.ts";
import { drawRouting, drawSysctls } from "./routing.ts";

/** No rate limits, redirects or address checks, and quick ARP: a result then comes at once. */
const PROMPT_KERNEL = [
  "net.ipv4.icmp_ratemask=0",
  "net.ipv6.icmp.ratemask=255",
  "net.ipv4.ping_group_range='0 0'",
  ...["all", "default"].flatMap((device) => [
    `net.ipv4.conf.${device}.send_redirects=0`,
    `net.ipv4.conf.${device}.rp_filter=0`,
    `net.ipv6.conf.${device}.accept_redirects=0`,
    `net.ipv6.conf.${device}.accept_dad=0`,
  ]),
];
const QUICK_ARP = `for file in /proc/sys/net/ipv*/neigh/*/retrans_time_ms; do echo 40 > $file; done`;
/** The kernel takes up to a second to notice that a link is up. */
const AWAIT_CARRIERS =
  "for try in $(seq 50); do ip link | grep -q NO-CARRIER || break; sleep 0.1; done";
const SEPARATOR = "--- next file ---";

function inside(namespace: string, script: string, input = ""): string {
  const words = [`--net=/run/netns/${namespace}`, "sh", "-ec", script];
  return execFileSync("nsenter", words, { input, encoding: "utf8", stdio: "pipe" });
}

function batch(lines: readonly string[]): string {
  return `${lines.join("\n")}\n`;
}

export function build(network: Network, random: Random): void {
  const ip = `ip -${network.family} -batch -`;
  execFileSync("ip", ["-batch", "-"], {
    input: batch(NAMESPACES.map((name) => `netns add ${name}`)),
  });
  for (const name of NAMESPACES) inside(name, `sysctl -qw ${PROMPT_KERNEL.join(" ")}`);
  execFileSync("ip", ["-batch", "-"], { input: batch(wiring()) });

  for (const pod of PODS) inside(pod.name, `${ip}; ${QUICK_ARP}`, batch(podCommands(network, pod)));
  for (const host of HOSTS) {
    const commands = hostCommands(network, host, random);
    inside(
      host,
      `${ip}; ${QUICK_ARP}; sysctl -qew ${drawSysctls(host, random).join(" ")}`,
      batch(commands),
    );
    // The kernel refuses a route whose gateway an earlier one cut off. The capture shows what holds.
    inside(host, `${ip} || true`, batch(drawRouting(network, host, random)));
    for (const { command, input } of drawFirewall(network, host, random))
      inside(host, command, input);
    if (network.overlay !== "vxlan" || host === "middle") continue;

    const { mac, outer } = tunnelEnd(network, host === "left" ? "right" : "left");
    inside(host, `bridge fdb add ${mac} dev vxlan0 dst ${outer} self permanent`);
  }
  for (const name of NAMESPACES) inside(name, AWAIT_CARRIERS);
}

export function tearDown(): void {
  execFileSync("ip", ["-all", "netns", "delete"]);
}

function captureHost({ family }: Network, host: HostName): [string, string][] {
  const save = family === 4 ? "iptables" : "ip6tables";
  const commands = Object.entries({
    "ip-addr.txt": "ip -d addr",
    "ip-route.txt": "ip -4 route show table all",
    "ip6-route.txt": "ip -6 route show table all",
    [family === 4 ? "ip-rule.txt" : "ip6-rule.txt"]: `ip -${family} rule`,
    "ip-neigh.txt": "ip neigh",
    "bridge-fdb.txt": "bridge fdb show",
    [`${save}-save.txt`]: `${save}-nft-save`,
    [`${save}-legacy-save.txt`]: `${save}-legacy-save`,
    "ipset.txt": "ipset save",
    "nft.txt": "nft list ruleset",
    "sysctl.txt":
      "sysctl -e net.ipv4.ip_forward net.ipv4.conf net.ipv6.conf.all.forwarding net.bridge",
  });
  const script = commands.map(([, command]) => command).join(`; echo "${SEPARATOR}"; `);
  const outputs = inside(host, script).split(`${SEPARATOR}\n`);
  return commands.map(([file], position) => [`nodes/${host}/${file}`, outputs[position] ?? ""]);
}

function objects(network: Network): string {
  const podNets = { left: [BRIDGE_NET], middle: [], right: [ROUTED_NET] };
  const nodes = HOSTS.map((name) => ({
    apiVersion: "v1",
    kind: "Node",
    metadata: { name },
    spec: { podCIDRs: podNets[name].map(network.subnet) },
    status: { addresses: [{ type: "InternalIP", address: addressesOf(network, name)[0] }] },
  }));
  const pods = PODS.map(({ name, node, net, host }) => ({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, namespace: "test", uid: name },
    spec: { nodeName: node, containers: [] },
    status: { phase: "Running", podIP: network.address(net, host) },
  }));
  return JSON.stringify({ apiVersion: "v1", kind: "List", items: [...nodes, ...pods] }, null, 2);
}

/** What an operator would collect, by path. */
export function capture(network: Network): Map<string, string> {
  const files = HOSTS.flatMap((host) => captureHost(network, host));
  return new Map([...files, ["cluster/objects.json", objects(network)]]);
}
