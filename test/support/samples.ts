// Short, well-formed output of the usual commands, for tests that care about a few values only.

export function ipAddr(devices: Record<string, string[]>) {
  const all = Object.entries({ lo: ["127.0.0.1/8"], ...devices });
  const lines = all.flatMap(([name, addresses], index) => [
    `${index + 1}: ${name}: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 1500 qdisc noqueue state UP group default`,
    ...addresses.flatMap((address) => [
      address.includes(":")
        ? `    inet6 ${address} scope global`
        : `    inet ${address} scope global ${name}`,
      "       valid_lft forever preferred_lft forever",
    ]),
  ]);
  return `${lines.join("\n")}\n`;
}

export function ipvsadm(servers: Record<string, string[]>, connections = 0) {
  const lines = Object.entries(servers).flatMap(([virtual, reals]) => [
    `TCP  ${virtual} rr`,
    ...reals.map((real) => `  -> ${real.padEnd(28)} Masq    1      ${connections}          0`),
  ]);
  return `IP Virtual Server version 1.2.1 (size=4096)
Prot LocalAddress:Port Scheduler Flags
  -> RemoteAddress:Port           Forward Weight ActiveConn InActConn
${lines.map((line) => `${line}\n`).join("")}`;
}

export function nodesTable(nodes: Record<string, string>) {
  const rows = Object.entries(nodes).map(([name, ip]) => {
    return `${name}   Ready   <none>   9d   v1.29.3   ${ip}   <none>   Debian 12   6.1.0   containerd://1.7.2\n`;
  });
  const heading =
    "NAME   STATUS   ROLES   AGE   VERSION   INTERNAL-IP   EXTERNAL-IP   OS-IMAGE   KERNEL-VERSION   CONTAINER-RUNTIME\n";
  return heading + rows.join("");
}

export function endpointsTable(endpoints: Record<string, string>) {
  const rows = Object.entries(endpoints).map(
    ([name, addresses]) => `${name}   ${addresses}   9d\n`,
  );
  return `NAME   ENDPOINTS   AGE\n${rows.join("")}`;
}

export function post(author: string, body: string) {
  return `**${author}** commented on Mar 3, 2025\n\n${body}\n---\n\n`;
}
