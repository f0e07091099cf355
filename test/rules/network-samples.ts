/** One command and its output, as pasted from a shell on a host. */
export function on(host: string, command: string, ...output: string[]): string {
  return `root@${host}:~# ${command}\n${output.map((line) => `${line}\n`).join("")}`;
}

export function kubectl(command: string, ...output: string[]): string {
  return `$ kubectl ${command}\n${output.map((line) => `${line}\n`).join("")}`;
}

export function links(
  host: string,
  ...devices: [name: string, mtu: number, extra?: string][]
): string {
  const lines = devices.flatMap(([name, mtu, extra = ""], index) => [
    `${index + 2}: ${name}: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu ${mtu} qdisc noqueue ${extra}state UP mode DEFAULT group default`,
    `    link/ether 02:00:00:00:${host.length}0:0${index} brd ff:ff:ff:ff:ff:ff`,
  ]);
  const loopback =
    "1: lo: <LOOPBACK,UP,LOWER_UP> mtu 65536 qdisc noqueue state UNKNOWN mode DEFAULT group default";
  return on(
    host,
    "ip link",
    loopback,
    "    link/loopback 00:00:00:00:00:00 brd 00:00:00:00:00:00",
    ...lines,
  );
}

export function addresses(host: string, ...devices: [name: string, address: string][]): string {
  const lines = devices.map(([name, address]) => `${name.padEnd(16)} UP             ${address}`);
  return on(host, "ip -br addr", "lo               UNKNOWN        127.0.0.1/8", ...lines);
}

export const NODES = kubectl(
  "get nodes -o custom-columns=NAME:.metadata.name,IP:.status.addresses[0].address,CIDR:.spec.podCIDR",
  "NAME   IP           CIDR",
  "oak    172.30.5.1   10.50.0.0/24",
  "elm    172.30.5.2   10.50.1.0/24",
);

/** The routes of elm, the second of NODES, around those given. */
export function routesOfElm(...more: string[]): string {
  return on(
    "elm",
    "ip route",
    "default via 172.30.5.254 dev eth0",
    ...more,
    "10.50.1.0/24 dev cni0 proto kernel scope link src 10.50.1.1",
    "172.30.5.0/24 dev eth0 proto kernel scope link src 172.30.5.2",
  );
}

export const VXLAN_TO_OAK = "10.50.0.0/24 via 10.50.0.0 dev flannel.1 onlink";
export const ACROSS_NODES = "Pods cannot reach pods on other nodes.\n\n";

export function filterTable(
  host: string,
  policies: { input?: string; forward?: string },
  ...rules: string[]
): string {
  const { input = "ACCEPT", forward = "ACCEPT" } = policies;
  return on(
    host,
    "iptables -S",
    `-P INPUT ${input}`,
    `-P FORWARD ${forward}`,
    "-P OUTPUT ACCEPT",
    ...rules,
  );
}

export function ufwBlock(
  devices: string,
  source: string,
  destination: string,
  protocol: string,
  port: number,
): string {
  return `Mar  3 10:00:01 elm kernel: [UFW BLOCK] ${devices} MAC=02:00 SRC=${source} DST=${destination} LEN=60 TTL=63 ID=1 DF PROTO=${protocol} SPT=40112 DPT=${port} WINDOW=64240`;
}
