import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import type { TraceRequest } from "../../src/trace/types.ts";
import {
  addressesOf,
  BRIDGE_NET,
  HOSTS,
  NAMESPACES,
  type Network,
  PODS,
  PORTS,
  podAddresses,
  ROUTED_NET,
  SERVICE_NET,
} from "./network.ts";
import type { Random } from "./random.ts";
import { BALANCED_HOST } from "./rules.ts";

export interface Probe {
  readonly namespace: string;
  readonly proto: string;
  readonly address: string;
  readonly port: number;
  readonly repeats: number;
}

export interface Attempt {
  readonly outcome: string;
  /** Missing for a ping, and when the handshake's last packet was lost. */
  readonly backend?: string;
  readonly source?: string;
}

/** A packet may meet a random choice on each of three hosts. */
const REPEATS_WHEN_BALANCED = 80;
const FIRST_PORT = 33_000;
const PORTS_TO_DRAW = 14_000;
let portsDrawn = 0;

export function drawProbe(network: Network, random: Random): Probe {
  const balanced = network.address(SERVICE_NET, BALANCED_HOST);
  const services = [1, 2].map((host) => network.address(SERVICE_NET, host));
  const hosts = HOSTS.flatMap((host) => addressesOf(network, host));
  const usual = random.pick(random.pick([hosts, hosts, podAddresses(network), services]));
  const address = random.chance(0.05) ? balanced : usual;

  const proto = random.pick(["tcp", "tcp", "tcp", "udp", "udp", "icmp"]);
  const port = proto === "icmp" ? 0 : random.pick([80, ...PORTS]);
  const repeats = address === balanced ? REPEATS_WHEN_BALANCED : 1;
  return { namespace: random.pick(NAMESPACES), proto, address, port, repeats };
}

export function requestFor({ namespace, proto, address, port }: Probe): TraceRequest {
  const isPod = PODS.some(({ name }) => name === namespace);
  const withPort = address.includes(":") ? `[${address}]:${port}` : `${address}:${port}`;
  const from = isPod ? `pod:test/${namespace}` : `node:${namespace}`;
  return { from, proto, to: proto === "icmp" ? address : withPort };
}

/** Pods serve every port. Hosts serve 80 everywhere, 8080 on one address, and 81 nowhere. */
function listeners(network: Network): object[] {
  const inner = { left: [BRIDGE_NET], middle: [], right: [ROUTED_NET] };
  const onHosts = HOSTS.flatMap((namespace) => {
    const own = addressesOf(network, namespace);
    const others = [
      network.family === 4 ? "127.0.0.1" : "::1",
      ...inner[namespace].map((net) => network.address(net, 1)),
    ];
    return [
      ...[...own, ...others].map((address) => ({ namespace, address, port: 80 })),
      { namespace, address: own[0], port: 8080 },
    ];
  });
  const inPods = PODS.flatMap(({ name, net, host }) => {
    return PORTS.map((port) => ({ namespace: name, address: network.address(net, host), port }));
  });
  return [...onHosts, ...inPods].flatMap((listener) => [
    { ...listener, proto: "tcp" },
    { ...listener, proto: "udp" },
  ]);
}

/** Makes the connections. Also returns each host's `ss` output, taken while the listeners are up. */
export function measure(
  network: Network,
  probes: readonly Probe[],
): { sockets: Record<string, string>; attempts: Attempt[][] } {
  const attempts = probes.flatMap((probe) => {
    return Array.from({ length: probe.repeats }, () => {
      return { ...probe, sourcePort: FIRST_PORT + (portsDrawn++ % PORTS_TO_DRAW) };
    });
  });
  const input = JSON.stringify({ hosts: HOSTS, listeners: listeners(network), attempts });
  const prober = fileURLToPath(new URL("prober.py", import.meta.url));
  const { sockets, results } = JSON.parse(
    execFileSync("python3", [prober], { input, encoding: "utf8" }),
  );
  return { sockets, attempts: probes.map(({ repeats }) => results.splice(0, repeats)) };
}
