import { isIP, SocketAddress } from "node:net";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compareIps, formatIp, isLinkLocal, isLoopback, parseIp } from "../../src/net/ip.ts";
import { formatIpPort, parseIpPort } from "../../src/net/port.ts";
import {
  contains,
  formatPrefix,
  inRange,
  networkOf,
  overlaps,
  parsePrefix,
  parseRange,
  rangeOf,
} from "../../src/net/prefix.ts";

const seeded = { seed: 1, numRuns: 500 };

describe("addresses", () => {
  test.each([
    ["10.0.0.1", "10.0.0.1"],
    ["255.255.255.255", "255.255.255.255"],
    ["FD00:0:0:0:0:0:0:0001", "fd00::1"],
    ["[fe80::1%eth0]", "fe80::1"],
    ["2001:db8:0:1:0:0:0:0", "2001:db8:0:1::"],
    ["1:0:0:2:0:0:0:3", "1:0:0:2::3"],
    ["1:2:3:4:5:6:0:8", "1:2:3:4:5:6:0:8"],
    ["::ffff:10.0.0.1", "10.0.0.1"],
    ["::", "::"],
  ])("%s is spelled %s", (given, canonical) => {
    expect(formatIp(parseIp(given))).toBe(canonical);
  });

  test.each([
    "",
    "10.0.0",
    "10.0.0.256",
    "10.0.0.1.",
    "10..0.1",
    "5.xx.xx.1",
    "1::2::3",
    "1:2",
    "g::1",
  ])("%j is no address", (text) => expect(parseIp(text)).toBeUndefined());

  test("the two families never meet", () => {
    expect(parseIp("0.0.0.1")).not.toBe(parseIp("::1"));
    expect(compareIps(parseIp("200.0.0.1"), parseIp("::1"))).toBeLessThan(0);
    expect(contains(parsePrefix("::/0"), parseIp("10.0.0.1"))).toBe(false);
  });

  test("special ranges are known in both families", () => {
    expect(["127.3.0.1", "::1", "128.0.0.1"].map(parseIp).map(isLoopback)).toEqual([
      true,
      true,
      false,
    ]);
    expect(["169.254.1.1", "febf::1", "fec0::1"].map(parseIp).map(isLinkLocal)).toEqual([
      true,
      true,
      false,
    ]);
  });

  test("IPv6 is read as the system reads it", () => {
    const agrees = (text) => {
      fc.pre(isIP(text) === 6);
      const system = new SocketAddress({ address: text, family: "ipv6" }).address;
      expect(parseIp(text)).toBe(parseIp(system));
      expect(parseIp(formatIp(parseIp(text)))).toBe(parseIp(text));
    };
    fc.assert(fc.property(fc.ipV6(), agrees), seeded);
  });

  test.each([
    ["10.0.0.1:80", "10.0.0.1:80"],
    ["[fd00::1]:443", "[fd00::1]:443"],
    [":::6443", "[::]:6443"],
  ])("%s is the socket %s", (given, canonical) => {
    expect(formatIpPort(parseIpPort(given))).toBe(canonical);
  });
});

describe("prefixes", () => {
  test.each([
    ["192.168.5.0/16", "192.168.0.0/16"],
    ["10.1.2.3/255.255.255.128", "10.1.2.0/25"],
    ["200.1.2.3/0", "0.0.0.0/0"],
    ["fd00:1:2:3::9/48", "fd00:1:2::/48"],
  ])("%s lies in %s", (given, network) => {
    expect(formatPrefix(networkOf(parsePrefix(given)))).toBe(network);
  });

  test.each(["10.0.0.0/33", "10.0.0.0/", "10.0.0.0/255.0.255.0", "::/129"])(
    "%s is no prefix",
    (text) => {
      expect(parsePrefix(text)).toBeUndefined();
    },
  );

  test("overlap is containment either way", () => {
    expect(overlaps(parsePrefix("10.0.3.0/24"), parsePrefix("10.0.0.0/16"))).toBe(true);
    expect(overlaps(parsePrefix("10.1.0.0/16"), parsePrefix("10.0.0.0/16"))).toBe(false);
  });

  test("a range includes both ends", () => {
    const pool = parseRange("10.0.0.10 - 10.0.0.19");
    const held = ["10.0.0.9", "10.0.0.10", "10.0.0.19", "10.0.0.20"].map((ip) =>
      inRange(pool, parseIp(ip)),
    );
    expect(held).toEqual([false, true, true, false]);
  });

  test("a prefix contains exactly its range", () => {
    const address = fc.integer({ min: 0, max: 2 ** 32 - 1 });
    const agrees = (ip, length, other) => {
      expect(contains({ ip, length }, other)).toBe(inRange(rangeOf({ ip, length }), other));
    };
    fc.assert(fc.property(address, fc.integer({ min: 0, max: 32 }), address, agrees), seeded);
  });
});
