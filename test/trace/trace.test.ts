import { describe, expect, test } from "vitest";
import {
  boundToIpvs,
  iptables,
  localRoutes,
  nodes,
  SERVICE_RULES,
  sysctls,
  traceIn,
  without,
} from "./cluster.ts";

const POD_TO_POD = { from: "pod:shop/a", to: "10.244.2.5:8080" };
const POD_TO_SERVICE = { from: "pod:shop/a", to: "10.96.0.7:80" };
const NODE_TO_SERVICE = { from: "node:n1", to: "10.96.0.7:80" };
const NODE_TO_NODE = { from: "node:n1", to: "192.168.0.2:10250" };
const BACKENDS = ["10.244.1.6:8080", "10.244.2.5:8080"];

const filterOnN2 = (...filter) => ({ "n2/iptables-save.txt": iptables({ filter }) });
const natOnN1 = (...nat) => ({ "n1/iptables-save.txt": iptables({ nat }) });
const adding = (text) => (before) => before + text;
const replacing = (old, text) => (before) => before.replaceAll(old, text);
const withoutLine = (word) => (text) => text.replace(new RegExp(`^.*${word}.*\n`, "gm"), "");

function ipvs(realServers, { flags = "rr", conntrack = 1 } = {}) {
  return {
    ...natOnN1("-A POSTROUTING ! -s 10.244.0.0/16 -d 10.244.0.0/16 -j MASQUERADE"),
    "n1/ip-addr.txt": adding(boundToIpvs("10.96.0.7")),
    "n2/ip-addr.txt": adding(boundToIpvs("10.96.0.7")),
    "n1/sysctl.txt": sysctls({ "net.ipv4.vs.conntrack": conntrack }),
    "n1/ipvsadm.txt": `IP Virtual Server version 1.2.1 (size=4096)
Prot LocalAddress:Port Scheduler Flags
  -> RemoteAddress:Port           Forward Weight ActiveConn InActConn
TCP  10.96.0.7:80 ${flags}
${realServers.map(([address, weight]) => `  -> ${address}   Masq    ${weight}      0          0\n`).join("")}UDP  10.96.0.7:53 rr
`,
  };
}

/** Calico's layout: no bridge, a route for each pod, and IPIP between the nodes. */
function calico() {
  const on = (own) => ({
    [`n${own}/ip-addr.txt`]: (
      text,
    ) => `${text.slice(0, text.indexOf("3: cni0"))}3: tunl0@NONE: <NOARP,UP,LOWER_UP> mtu 1480 qdisc noqueue state UNKNOWN
    link/ipip 0.0.0.0 brd 0.0.0.0
    inet 10.244.${own}.0/32 scope global tunl0
4: cali0123456789a@if4: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 1480 qdisc noqueue state UP
    link/ether ee:ee:ee:ee:ee:ee brd ff:ff:ff:ff:ff:ff link-netnsid 0
`,
    [`n${own}/ip-route.txt`]: `default via 192.168.0.254 dev eth0
blackhole 10.244.${own}.0/26 proto bird
10.244.${own}.5 dev cali0123456789a scope link
10.244.${3 - own}.0/26 via 192.168.0.${3 - own} dev tunl0 proto bird onlink
192.168.0.0/24 dev eth0 proto kernel scope link src 192.168.0.${own}
${localRoutes({ eth0: `192.168.0.${own}` })}`,
    [`n${own}/ip-neigh.txt`]: null,
    [`n${own}/bridge-fdb.txt`]: null,
  });
  return { ...on(1), ...on(2) };
}

/** Both nodes without flannel, and with whatever `routes` gives in place of its route. */
function unwrapped(routes = () => "", devices = "") {
  const on = (own) => ({
    [`n${own}/ip-addr.txt`]: (text) => text.replace(/4: flannel[\s\S]*?(?=5: )/, "") + devices,
    [`n${own}/ip-route.txt`]: (text) => withoutLine("flannel")(text) + routes(3 - own),
    [`n${own}/ip-neigh.txt`]: null,
    [`n${own}/bridge-fdb.txt`]: null,
  });
  return { ...on(1), ...on(2) };
}

const WIREGUARD = `6: wg0: <POINTOPOINT,NOARP,UP,LOWER_UP> mtu 1420 qdisc noqueue state UNKNOWN
    link/none
`;

const NFT_SERVICE = `table ip kube-proxy {
	map service-ips {
		type ipv4_addr . inet_proto . inet_service : verdict
		elements = { 10.96.0.7 . tcp . 80 : goto web }
	}
	chain nat-prerouting {
		type nat hook prerouting priority dstnat; policy accept;
		ip daddr . meta l4proto . th dport vmap @service-ips
	}
	chain web {
		numgen random mod 2 vmap { 0 : goto to-b, 1 : goto to-c }
	}
	chain to-b {
		meta l4proto tcp dnat to 10.244.2.5:8080
	}
	chain to-c {
		meta l4proto tcp dnat to 10.244.1.6:8080
	}
}
`;

// Each row: what it shows, the changed files, the request, and what the trace must say.
// `stop` is the first failing path's, and `line` a piece of a line that its deciding step cites.
const TABLES = {
  firewalls: [
    ["an open path", {}, POD_TO_POD, { outcome: "delivered", sources: ["10.244.1.5"], mtu: 1450 }],
    ["a ping", {}, { from: "pod:shop/a", to: "10.244.2.5" }, { outcome: "delivered" }],
    [
      "a DROP policy",
      { "n2/iptables-save.txt": iptables({ policy: "DROP" }) },
      POD_TO_POD,
      { outcome: "dropped", stop: { at: "n2", hook: "forward" }, line: ":FORWARD DROP" },
    ],
    ["REJECT", filterOnN2("-A FORWARD -j REJECT"), POD_TO_POD, { outcome: "refused" }],
    [
      "REJECT with another error",
      filterOnN2("-A FORWARD -j REJECT --reject-with icmp-host-prohibited"),
      POD_TO_POD,
      { outcome: "unreachable", line: "host-prohibited" },
    ],
    [
      "an error that is itself dropped",
      filterOnN2("-A FORWARD -j REJECT", "-A OUTPUT -p icmp -j DROP"),
      POD_TO_POD,
      { outcome: "dropped", line: "-j REJECT" },
    ],
    [
      "a dropped reply",
      filterOnN2("-A FORWARD -i cni0 -j DROP"),
      POD_TO_POD,
      { outcome: "dropped", stop: { onReply: true } },
    ],
    [
      "a reply let through by its state",
      filterOnN2(
        "-A FORWARD -m conntrack --ctstate ESTABLISHED -j ACCEPT",
        "-A FORWARD -i cni0 -j DROP",
      ),
      POD_TO_POD,
      { outcome: "delivered" },
    ],
    [
      "goto does not come back",
      filterOnN2("-A FORWARD -g OTHER", "-A FORWARD -j DROP", "-A OTHER -j RETURN"),
      POD_TO_POD,
      { outcome: "delivered" },
    ],
    [
      "a second backend",
      {
        "n2/iptables-legacy-save.txt": iptables({ policy: "DROP" }).replaceAll(" (nf_tables)", ""),
      },
      POD_TO_POD,
      { outcome: "dropped" },
    ],
    [
      "the one rule of a long chain that applies",
      filterOnN2(
        ...Array.from({ length: 99 }, (_, host) => `-A FORWARD -d 10.244.2.${host}/32 -j DROP`),
      ),
      POD_TO_POD,
      { outcome: "dropped", line: "-d 10.244.2.5/32" },
    ],
    [
      "an ipset",
      {
        ...filterOnN2("-A FORWARD -m set --match-set closed dst,dst -j DROP"),
        "n2/ipset.txt": "create closed hash:ip,port family inet\nadd closed 10.244.2.5,tcp:8080\n",
      },
      POD_TO_POD,
      { outcome: "dropped" },
    ],
  ],

  services: [
    [
      "every backend",
      {},
      POD_TO_SERVICE,
      { outcome: "delivered", backends: BACKENDS, sticky: false },
    ],
    ["masquerading", {}, NODE_TO_SERVICE, { sources: ["10.244.1.0", "10.244.1.1"] }],
    [
      "a Service by name",
      {},
      { from: "pod:shop/a", to: "svc:shop/web:http" },
      { backends: BACKENDS },
    ],
    [
      "one backend cut off",
      filterOnN2("-A FORWARD -j DROP"),
      POD_TO_SERVICE,
      { outcome: "mixed", outcomes: ["delivered", "dropped"], backends: ["10.244.1.6:8080"] },
    ],
    [
      "session affinity",
      natOnN1(
        ...SERVICE_RULES.map(replacing("-m tcp -j DNAT", "-m recent --set --name x -j DNAT")),
      ),
      POD_TO_SERVICE,
      { sticky: true, backends: BACKENDS },
    ],
    [
      "nftables",
      { ...natOnN1(), "n1/nft.txt": NFT_SERVICE },
      POD_TO_SERVICE,
      { backends: BACKENDS },
    ],
    [
      "a port that the Service lacks",
      {},
      { from: "pod:shop/a", to: "10.96.0.7:81" },
      { outcome: "dropped", stop: { cause: "left-cluster" }, line: "default via" },
    ],
    [
      "NOTRACK skips NAT",
      {
        "n1/iptables-save.txt": iptables({ nat: SERVICE_RULES, raw: ["-A PREROUTING -j NOTRACK"] }),
      },
      POD_TO_SERVICE,
      { outcome: "dropped" },
    ],
    [
      "a reply that goes round the NAT",
      natOnN1(...SERVICE_RULES.filter((rule) => !/MASQUERADE|statistic/.test(rule))),
      { from: "external:192.168.0.77", via: "n1", to: "10.96.0.7:80" },
      { outcome: "dropped", stop: { cause: "reply-mismatch" } },
    ],
  ],

  IPVS: [
    [
      "every real server",
      ipvs(BACKENDS.map((address) => [address, 1])),
      POD_TO_SERVICE,
      { backends: BACKENDS },
    ],
    [
      "weight 0",
      ipvs([
        [BACKENDS[0], 0],
        [BACKENDS[1], 1],
      ]),
      POD_TO_SERVICE,
      { backends: [BACKENDS[1]] },
    ],
    [
      "no real server",
      ipvs([]),
      POD_TO_SERVICE,
      { outcome: "refused", stop: { cause: "no-backend" } },
    ],
    [
      "persistence",
      ipvs([[BACKENDS[1], 1]], { flags: "rr persistent 10800" }),
      POD_TO_SERVICE,
      { sticky: true },
    ],
    ["masquerading", ipvs([[BACKENDS[1], 1]]), NODE_TO_SERVICE, { sources: ["10.244.1.0"] }],
    [
      "no masquerading without conntrack",
      ipvs([[BACKENDS[1], 1]], { conntrack: 0 }),
      NODE_TO_SERVICE,
      { outcome: "dropped", stop: { cause: "martian", at: "n2" } },
    ],
    [
      "a captured node address",
      { "n1/ip-addr.txt": adding(boundToIpvs("192.168.0.2")) },
      POD_TO_POD,
      { outcome: "unreachable", stop: { cause: "loop" }, line: "192.168.0.2/32" },
    ],
    [
      "ARP from a captured address",
      { "n2/ip-addr.txt": adding(boundToIpvs("192.168.0.1")) },
      NODE_TO_NODE,
      { outcome: "unreachable", stop: { cause: "no-neighbour" }, line: "192.168.0.1/32" },
    ],
  ],

  routing: [
    [
      "forwarding off",
      { "n2/sysctl.txt": sysctls({ "net.ipv4.ip_forward": 0 }) },
      POD_TO_POD,
      { outcome: "dropped", stop: { cause: "forwarding-off" }, line: "ip_forward = 0" },
    ],
    [
      "a missing pod route",
      { "n1/ip-route.txt": withoutLine("flannel") },
      POD_TO_POD,
      { outcome: "dropped", stop: { cause: "left-cluster" } },
    ],
    [
      "no route at all",
      { "n1/ip-route.txt": withoutLine("default") },
      { from: "node:n1", to: "203.0.113.9:443" },
      { outcome: "unreachable", stop: { cause: "no-route" } },
    ],
    [
      "a rule that leads to another table",
      {
        "n1/ip-rule.txt":
          "0:\tfrom all lookup local\n99:\tfrom 10.244.1.0/24 lookup 7\n32766:\tfrom all lookup main\n",
        "n1/ip-route.txt": adding("blackhole 10.244.0.0/16 table 7\n"),
      },
      POD_TO_POD,
      { stop: { cause: "no-route" }, line: "blackhole" },
    ],
    ...[
      [1, "dropped"],
      [2, "delivered"],
    ].map(([mode, outcome]) => [
      `an asymmetric path under rp_filter ${mode}`,
      {
        "n1/ip-route.txt": replacing(
          "via 10.244.2.0 dev flannel.1 onlink",
          "via 192.168.0.2 dev eth0",
        ),
        "n2/sysctl.txt": sysctls({ "net.ipv4.conf.all.rp_filter": mode }),
      },
      POD_TO_POD,
      { outcome },
    ]),
    ["a listener", {}, NODE_TO_NODE, { outcome: "delivered", sources: ["192.168.0.1"] }],
    [
      "a listener on loopback only",
      {},
      { from: "node:n1", to: "192.168.0.2:10249" },
      { outcome: "refused", line: "127.0.0.1:10249" },
    ],
  ],

  links: [
    [
      "bridge netfilter off",
      { "n1/sysctl.txt": sysctls({ "net.bridge.bridge-nf-call-iptables": 0 }) },
      POD_TO_SERVICE,
      { outcome: "mixed", backends: ["10.244.2.5:8080"], stop: { cause: "reply-mismatch" } },
    ],
    [
      "a pod that reaches itself unmasqueraded",
      {},
      { from: "pod:shop/c", to: "10.96.0.7:80" },
      { outcome: "mixed", stop: { cause: "martian", at: "shop/c" } },
    ],
    [
      "hairpin off",
      { "n1/ip-addr.txt": replacing("hairpin on", "hairpin off") },
      { from: "pod:shop/c", to: "10.96.0.7:80" },
      { outcome: "mixed", stop: { at: "n1", device: "cni0" } },
    ],
    [
      "the VXLAN port blocked",
      filterOnN2("-A INPUT -p udp -m udp --dport 8472 -j REJECT"),
      POD_TO_POD,
      { outcome: "dropped", stop: { inTunnel: true, packet: { port: 8472 } } },
    ],
    [
      "a VXLAN device with a new hardware address",
      { "n2/ip-addr.txt": replacing("02:00:00:00:02:03", "02:00:00:00:02:99") },
      POD_TO_POD,
      { outcome: "dropped", stop: { at: "n2", device: "flannel.1" } },
    ],
    [
      "a small underlay",
      { "n1/ip-addr.txt": replacing("mtu 1500", "mtu 1400") },
      POD_TO_POD,
      { mtu: 1350 },
    ],
    ["routed pods over IPIP", calico(), POD_TO_POD, { outcome: "delivered", mtu: 1480 }],
    [
      "IPIP blocked",
      { ...calico(), ...filterOnN2("-A INPUT -p ipencap -j DROP") },
      POD_TO_POD,
      { outcome: "dropped", stop: { inTunnel: true } },
    ],
    [
      "WireGuard",
      unwrapped((peer) => `10.244.${peer}.0/24 dev wg0 scope link\n`, WIREGUARD),
      POD_TO_POD,
      { outcome: "delivered", mtu: 1420 },
    ],
    [
      "routes kept by a cloud",
      unwrapped(),
      POD_TO_POD,
      { outcome: "delivered", assumes: "as clouds do" },
    ],
    ...[
      ["tcp", "unreachable"],
      ["udp", "dropped"],
    ].map(([proto, outcome]) => [
      `${proto} to a finished pod`,
      {},
      { from: "pod:shop/a", proto, to: "10.244.2.9:53" },
      { outcome, stop: { cause: "no-neighbour" } },
    ]),
    [
      "a vanished pod, by a list of pods that shows no addresses",
      {
        "cluster/pods.json": null,
        "cluster/pods.txt":
          "$ kubectl get pods -A\nNAMESPACE   NAME   READY   STATUS    RESTARTS   AGE\nshop        a      1/1     Running   0          1d\n",
      },
      { from: "node:n1", to: "10.244.1.5:8080" },
      { outcome: "unknown" },
    ],
    [
      "a remembered node that is not Ready",
      {
        ...without("n2"),
        "cluster/nodes.json": nodes(["True", "Unknown"]),
        "n1/ip-neigh.txt": adding("192.168.0.2 dev eth0 lladdr 02:00:00:00:02:01 STALE\n"),
      },
      NODE_TO_NODE,
      { outcome: "dropped", line: "STALE" },
    ],
  ],

  "what is not known": [
    [
      "an unknown match that decides",
      filterOnN2("-A FORWARD -m time --weekdays Mon -j DROP"),
      POD_TO_POD,
      { outcome: "unknown", because: "time", line: "--weekdays" },
    ],
    [
      "an unknown match that changes nothing",
      filterOnN2("-A FORWARD -m time --weekdays Mon -j ACCEPT"),
      POD_TO_POD,
      { outcome: "delivered" },
    ],
    [
      "an unknown match beside one that fails",
      filterOnN2("-A FORWARD -p udp -m time --weekdays Mon -j DROP"),
      POD_TO_POD,
      { outcome: "delivered" },
    ],
    [
      "no rules",
      { "n2/iptables-save.txt": null },
      POD_TO_POD,
      { outcome: "unknown", because: "iptables-save" },
    ],
    [
      "no routes",
      { "n1/ip-route.txt": null },
      POD_TO_POD,
      { outcome: "unknown", because: "route" },
    ],
    [
      "no sysctls",
      { "n2/sysctl.txt": null },
      POD_TO_POD,
      { outcome: "unknown", because: "sysctl" },
    ],
    [
      "no sysctls, and no need of them",
      { "n2/sysctl.txt": null },
      NODE_TO_NODE,
      { outcome: "delivered" },
    ],
    [
      "a node that was not captured",
      without("n2"),
      POD_TO_POD,
      { outcome: "unknown", because: "n2" },
    ],
    [
      "the internet",
      {},
      { from: "node:n1", to: "203.0.113.9:443" },
      { outcome: "unknown", because: "not a machine in the capture" },
    ],
    [
      "Cilium",
      { "n1/ip-route.txt": replacing("dev flannel.1", "dev cilium_host") },
      POD_TO_POD,
      { outcome: "unknown", because: "eBPF" },
    ],
    [
      "chains that loop",
      filterOnN2("-A FORWARD -j ONE", "-A ONE -j TWO", "-A TWO -j ONE"),
      POD_TO_POD,
      { outcome: "unknown", because: "loop" },
    ],
  ],
};

describe.each(Object.entries(TABLES))("%s", (_, rows) => {
  test.each(rows)("%s", async (_name, changes, request, expected) => {
    const { stop, line, mtu, because, assumes, ...summary } = expected;
    const { traced, steps, decidingLines } = await traceIn(changes, request);

    expect(traced, traced.paths.map((path) => path.reason).join("\n")).toMatchObject(summary);
    if (stop) expect(traced.paths.find((path) => path.stop)?.stop).toMatchObject(stop);
    if (line) expect(decidingLines.join("\n")).toContain(line);
    if (mtu) expect(traced.paths[0].mtu).toBe(mtu);
    if (because) expect(traced.reason).toContain(because);
    if (assumes) expect(traced.assumptions.join("\n")).toContain(assumes);

    expect(steps.filter((step) => step.deciding)).toHaveLength(traced.paths.length);
    expect(steps.map((step) => step.text).join("\n")).not.toMatch(/undefined|\[object|\b\d{9}/);
  });
});

test("an unknown path says how it would usually end", async () => {
  const { traced } = await traceIn({ "n2/sysctl.txt": null }, POD_TO_POD);
  expect(traced.paths[0].otherwise.outcome).toBe("delivered");
});

test.each([
  [{ from: "n1", to: "10.96.0.7:80" }, "node:NAME"],
  [{ from: "node:n9", to: "10.96.0.7:80" }, "Nodes: n1, n2"],
  [{ from: "pod:shop/z", to: "10.96.0.7:80" }, 'no pod "shop/z"'],
  [{ from: "external:192.168.0.77", to: "10.96.0.7:80" }, "needs via"],
  [{ from: "pod:shop/a", to: "[fd00::1]:80" }, "no IPv6 address"],
  [{ from: "node:n1", to: "web:80" }, "not a destination"],
  [{ from: "node:n1", to: "10.96.0.7", proto: "tcp" }, "needs a port"],
  [{ from: "node:n1", to: "10.96.0.7:80", proto: "gre" }, "not a protocol"],
  [{ from: "node:n1", to: "svc:shop/web:81" }, "80/tcp"],
])("refuses %j", async (request, message) => {
  await expect(traceIn({}, request)).rejects.toThrow(message);
});
