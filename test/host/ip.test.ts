import { describe, expect, it } from "vitest";
import { ip, plain, read } from "./read.ts";
import { SAMPLES } from "./samples.ts";

const LO = "1: lo: <LOOPBACK,UP> mtu 65536\n    inet 127.0.0.1/8 scope host lo\n";
const ETH0 = "2: eth0: <UP> mtu 1500\n    inet 10.0.0.12/24 scope global eth0\n";

describe("ip addr", () => {
  it("reads devices in detail", () => {
    expect(read("ip -d addr").of("link")).toMatchObject([
      { name: "lo", index: 1, up: true },
      { name: "cni0", type: "bridge", promiscuous: true, callsNetfilter: { 4: true, 6: false } },
      {
        type: "vxlan",
        mtu: 1450,
        tunnel: { vni: 1, local: ip("10.0.0.12"), device: "eth0", port: 8472 },
      },
      { name: "veth1", parent: "if2", master: "cni0", type: "veth", hairpin: true },
      { name: "kube-ipvs0", up: false, noArp: true, mac: "ba:00:28:98:d1:1b" },
    ]);
  });

  it("reads labels, peers and metrics", () => {
    expect(read("ip -o addr").of("address")[2]).toMatchObject({ device: "eth0", secondary: true });
    expect(read("ip -br addr").of("address").slice(2)).toMatchObject([
      { device: "tun0", ip: ip("10.8.0.6"), peer: { ip: ip("10.8.0.5") } },
      { device: "eth0", length: 24 },
      { device: "eth0", ip: ip("fd00::12"), length: 112 },
    ]);
  });

  it("gives a lone line to the device that it names", () => {
    const text =
      "2: eth1: <UP> mtu 1500\n    inet 10.0.0.1/32 scope global kube-ipvs0\n    inet 10.0.0.2/32 scope global eth10\n";
    const devices = read("ip a | grep 1", text)
      .of("address")
      .map(({ device }) => device);
    expect(devices).toEqual(["kube-ipvs0", "eth10"]);
  });

  it("does not believe BusyBox about a veth's peer", () => {
    const [link] = read("ip a", "5: veth1@eth0: <UP> mtu 1450 qdisc noqueue master cni0\n").of(
      "link",
    );
    expect(link.parent).toBeUndefined();
  });

  it.each([
    ["ip -d addr", SAMPLES["ip -d addr"], [{ of: "links" }, { of: "addresses" }]],
    ["ip -4 a", LO + ETH0, [{ of: "addresses", family: 4 }]],
    ["", LO + ETH0, [{ of: "addresses", family: 4 }]],
    ["ip a s eth0", ETH0, [{ of: "addresses", device: "eth0" }]],
    ["ip a", ETH0, []],
    ["", ETH0, []],
    ["ip a s up", LO + ETH0, []],
    ["ip a s scope global", LO + ETH0, []],
    ["ip link show cni0", 'Device "cni0" does not exist.\n', [{ of: "links", device: "cni0" }]],
    ["ip a", LO + ETH0.replace("0.0.12", "xx.xx.xx"), [{ of: "addresses", device: "lo" }]],
    ["ifconfig -a", SAMPLES["ifconfig -a"], []],
  ])("lists exactly what `%s` shows (%#)", (command, text, expected) => {
    expect(read(command, text).listings).toEqual(expected);
  });

  it("cites the line of an address in indented JSON", () => {
    const addresses = [{ family: "inet", local: "10.0.0.12", prefixlen: 24, scope: "global" }];
    const text = JSON.stringify(
      [{ ifindex: 2, ifname: "eth0", flags: ["UP"], mtu: 1500, addr_info: addresses }],
      null,
      2,
    );
    const { facts, of } = read("ip -j -p a", text);
    expect(plain(facts)).toEqual(plain(read("ip a", ETH0).facts));
    expect(text.split("\n")[of("address")[0].line - 1]).toContain("10.0.0.12");
  });

  it("reports JSON that was cut", () => {
    expect(read("ip -j a", '[{"ifindex":1,"ifna')).toMatchObject({
      facts: [],
      source: { completeness: "truncated" },
    });
  });

  it("reads both styles of ifconfig alike", () => {
    expect(plain(read("ifconfig").facts)).toEqual(plain(read("ifconfig -a").facts));
    expect(read("ifconfig").of("address")).toMatchObject([
      { device: "eth0", length: 24 },
      { length: 112 },
    ]);
  });
});

describe("ip route", () => {
  const DEFAULT = "default via 10.0.0.1 dev eth0\n";

  it("reads tables, multipath and both families", () => {
    const { of, listings } = read("ip route show table all");
    expect(of("route")).toMatchObject([
      { table: "220", metric: 100, to: { ip: 0, length: 0 } },
      { table: "main", nextHops: [{ via: ip("10.0.0.1"), device: "eth0" }] },
      { preferredSource: ip("10.0.0.12"), scope: "link" },
      { nextHops: [{ onLink: true }] },
      { nextHops: [{ weight: 1 }, { via: ip("10.0.0.14"), weight: 20 }] },
      { type: "blackhole", nextHops: [] },
      { type: "local", table: "local" },
      { type: "local" },
      { to: { ip: 0n, length: 0 }, mtu: 1400 },
    ]);
    expect(listings).toEqual([{ of: "routes" }]);
  });

  it.each([
    ["ip r", DEFAULT, [{ of: "routes", family: 4, table: "main" }]],
    ["ip r s t 3", DEFAULT, [{ of: "routes", family: 4, table: "3" }]],
    ["ip -6 route", "", [{ of: "routes", family: 6, table: "main" }]],
    ["ip route", "", []],
    ["ip route show default", DEFAULT, []],
    ["ip route show proto bird", DEFAULT, []],
    ["ip r", `${DEFAULT}10.x.x.0/24 dev eth0\n`, []],
    ["", DEFAULT, []],
    ["route -n", SAMPLES["route -n"], [{ of: "routes", family: 4, table: "main" }]],
  ])("lists exactly what `%s` shows (%#)", (command, text, expected) => {
    expect(read(command, text).listings).toEqual(expected);
  });

  it("does not take a VRF's local routes for missing ones", () => {
    const vrf = `10.9.0.0/24 dev red0 table 10 proto kernel scope link src 10.9.0.1
local 10.9.0.1 dev red0 table 10 proto kernel scope host src 10.9.0.1
`;
    const command = "ip route show table all";
    expect(read(command, vrf + SAMPLES[command]).source.completeness).toBe("complete");
  });

  it("takes the table from the command", () => {
    expect(read("ip r s t 3", DEFAULT).of("route")).toMatchObject([{ table: "3" }]);
  });

  it("reads JSON like text", () => {
    const nexthops = [{ gateway: "10.0.0.13", dev: "eth0", weight: 2, flags: ["onlink"] }];
    const json = JSON.stringify([{ dst: "10.244.2.0/24", protocol: "bird", flags: [], nexthops }]);
    const text = "10.244.2.0/24 proto bird\n nexthop via 10.0.0.13 dev eth0 weight 2 onlink\n";
    expect(plain(read("ip -j r", json).facts)).toEqual(plain(read("ip r", text).facts));
  });

  it("keeps the answer of `ip route get` apart from the tables", () => {
    expect(read("ip route get 10.1.0.5").facts).toMatchObject([
      { kind: "route-lookup", to: ip("10.1.0.5") },
    ]);
    const error = "RTNETLINK answers: Invalid cross-device link\n";
    expect(read("ip r g 10.1.0.5 from 10.2.0.1 iif eth1", error).facts).toMatchObject([
      { from: ip("10.2.0.1"), inInterface: "eth1", error: "Invalid cross-device link" },
    ]);
  });
});

it("reads the selectors of routing rules", () => {
  const { of, listings } = read("ip rule");
  expect(of("routing-rule").slice(1, 4)).toMatchObject([
    { negated: true, mark: { value: 0x200, mask: 0xf00 }, table: "2004" },
    {
      to: { length: 16 },
      inInterface: "eth1",
      protocol: 6,
      destinationPorts: { from: 80, to: 90 },
      suppressPrefixLength: 0,
    },
    { action: "unreachable", unknownSelector: "uidrange" },
  ]);
  expect(listings).toEqual([{ of: "routing-rules", family: 4 }]);
});

it("reads neighbours, forwarding entries and bridge ports", () => {
  expect(read("ip neigh").of("neighbour")).toMatchObject([
    { state: "failed" },
    { state: "permanent", mac: "b6:1c:e2:a3:37:bc" },
  ]);
  expect(read("arp -n").of("neighbour")).toMatchObject([
    { mac: "52:54:00:81:75:05" },
    { state: "incomplete" },
  ]);
  expect(read("bridge fdb show").of("fdb-entry")).toMatchObject([
    { master: "cni0" },
    { destination: ip("10.0.0.13") },
  ]);
  expect(read("bridge -d link").of("link")).toMatchObject([
    { name: "veth1", master: "cni0", hairpin: false },
  ]);
});
