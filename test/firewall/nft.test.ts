import { describe, expect, it } from "vitest";
import { parseIp } from "../../src/net/ip.ts";
import { described, fixture, read, rulesByChain } from "./support.ts";

function inChain(rule, family = "ip") {
  return read(`table ${family} t {\n\tchain c {\n\t\t${rule}\n\t}\n}\n`).table.chain("c");
}

describe("nft", () => {
  it.each([
    [
      "ct state { new, untracked } tcp dport { 22, 100-200 } accept # handle 4",
      "connectionState new|untracked, destinationPort 100-200|22, protocol 6: accept",
    ],
    [
      "meta nfproto ipv6 fib saddr . mark . iif oif missing drop",
      "family 6, not strict reverse path by mark: drop",
    ],
    [
      'ip saddr != @nets log prefix "x, drop" reject with icmpx admin-prohibited',
      "not source in @nets: reject with admin-prohibited",
    ],
    [
      "tcp flags syn / fin,syn,rst,ack limit rate 5/second accept",
      "protocol 6, tcp flags & 0x17 0x2, unknown (limit rate 5/second): accept",
    ],
    [
      "tcp flags & (syn | rst) == syn tcp option maxseg size set rt mtu",
      "protocol 6, tcp flags & 0x6 0x2: count",
    ],
    [
      "meta mark set meta mark & 0xff04ffff | 0x00040000",
      "always: mark = mark & 0xff00ffff ^ 0x40000",
    ],
    [
      "ip daddr . meta l4proto . th dport vmap @ips",
      "always: map destination . protocol . destinationPort @ips",
    ],
    [
      "numgen random mod 2 vmap { 0 : goto a, 1 : goto b }",
      "always: map random { 0: goto a, 1: goto b }",
    ],
    [
      "dnat ip addr . port to numgen random mod 1 map { 0 : 10.0.0.1 . 80 }",
      "always: map random { 0: dnat to 10.0.0.1 port 80 }",
    ],
    ["ip saddr @affinity-A goto a", "remembered in affinity-A: goto a"],
    ["update @affinity-A { ip saddr }", "always: remember in affinity-A"],
    [
      "meta skuid 0 tcp dport > 1023 drop",
      "destinationPort 1024-65535, protocol 6, unknown (meta skuid 0): drop",
    ],
    [
      "dnat to jhash ip saddr mod 1 map @m",
      "always: unknown (dnat to jhash ip saddr mod 1 map @m)",
    ],
    ["jump {\n\t\t\tdrop\n\t\t}", "always: unknown (jump {)"],
  ])("reads %s", (rule, expected) => {
    expect(described(inChain(rule))).toEqual([expected]);
  });

  it("restricts a rule of an inet table to its addresses' family", () => {
    expect(described(inChain("ip saddr != 10.0.0.1 drop", "inet"))).toEqual([
      "family 4, not source 10.0.0.1: drop",
    ]);
  });

  it("reads a priority by name", () => {
    expect(inChain("type nat hook output priority dstnat - 10; policy drop;")).toMatchObject({
      base: { hook: "output", priority: -110, type: "nat" },
      policy: "drop",
    });
  });

  it("places a map written within a rule at that rule", () => {
    const [{ map }] = inChain("ct state vmap { invalid : drop }").rules[0].actions;
    expect(map.find(["invalid"])).toMatchObject({ line: 3, action: { type: "drop" } });
  });

  it("finds the narrowest element of a map, with its line and comment", () => {
    const { table } = read(`table ip t {
	map m {
		type ipv4_addr . inet_service : verdict
		flags interval
		elements = { 10.0.0.0/8 . 1-1000 : accept,
			     10.1.0.0/16 . 80 comment "a, }" : drop }
	}
}`);
    const find = (ip, port) => table.set("m").find([parseIp(ip), port]);
    expect(find("10.1.0.1", 80)).toMatchObject({
      line: 6,
      comment: "a, }",
      action: { type: "drop" },
    });
    expect(find("10.1.0.1", 81).line).toBe(5);
    expect(find("11.1.0.1", 80)).toBeUndefined();
  });

  it.each([
    ["tcp dport 80 counter packets 0 bytes 0 jump KUBE-SVC-AAAAAAAA", "iptables-nft", "nat"],
    ["10.0.0.1 . tcp . 80 : goto service-AAAAAAAA-shop/web/tcp/http,", "nftables", "kube-proxy"],
  ])("tells whose fragment %s is", (line, backend, name) => {
    expect(read(`${line}\n`).table).toMatchObject({ backend, name, whole: false });
  });

  it("calls a table whole only when all of it was asked for", () => {
    const text = "table ip t {\n\tchain c {\n\t}\n}\n";
    const all = read(text, { command: "nft list ruleset" });
    const one = read(text, { command: "nft list chain ip t c" });
    expect([all.table.whole, all.listings.length]).toEqual([true, 1]);
    expect([one.table.whole, one.listings.length, one.table.chain("c").whole]).toEqual([
      false,
      0,
      true,
    ]);
    expect(read(text).table.whole).toBe(false);
  });

  it("shows iptables-nft's rules as iptables-save does, or else as unknown", () => {
    const saved = rulesByChain(read(fixture("save")).tables);
    const { tables } = read(fixture("nft"));
    const pairs = Object.entries(rulesByChain(tables)).flatMap(([chain, rules]) => {
      return rules.map((rule, index) => [rule, saved[chain][index]]);
    });
    const legible = pairs.filter(([rule]) => !rule.includes("unknown"));
    expect(legible.length).toBeGreaterThan(20);
    for (const [shown, truth] of legible) expect(shown).toBe(truth);
    expect(new Set(tables.map(({ backend }) => backend))).toEqual(new Set(["iptables-nft"]));
  });
});
