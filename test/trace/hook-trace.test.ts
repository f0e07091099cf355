import { expect, test } from "vitest";
import { parseIp } from "../../src/net/ip.ts";
import { traceHook } from "../../src/trace/index.ts";
import { snapshotOf } from "../support/analyze.ts";

const PACKET = {
  protocol: "udp",
  source: parseIp("192.168.0.1"),
  destination: parseIp("192.168.0.2"),
  port: 8472,
};

test.each([
  ["a policy", ["-P INPUT DROP"], {}, { verdict: "drop", deciding: { byPolicy: true } }],
  [
    "a rule",
    ["-P INPUT DROP", "-A INPUT -p udp -m udp --dport 8472 -j ACCEPT"],
    {},
    { verdict: "accept", deciding: { byPolicy: false, at: { line: 3 } } },
  ],
  ["a rejection", ["-P INPUT ACCEPT", "-A INPUT -j REJECT"], {}, { verdict: "reject" }],
  [
    "a chain that is not shown",
    ["-P INPUT DROP", "-A INPUT -j ufw-before-input"],
    {},
    { verdict: "unknown", likely: "drop", missing: expect.stringContaining("ufw-before-input") },
  ],
  [
    "an interface that is not given",
    ["-P INPUT DROP", "-A INPUT -i lo -j ACCEPT"],
    {},
    { verdict: "unknown" },
  ],
  [
    "an interface that is given",
    ["-P INPUT DROP", "-A INPUT -i lo -j ACCEPT"],
    { inInterface: "eth0" },
    { verdict: "drop" },
  ],
  [
    "an established connection",
    ["-P INPUT DROP", "-A INPUT -m state --state ESTABLISHED -j ACCEPT"],
    { established: true },
    { verdict: "accept" },
  ],
])("one chain of a paste: %s", async (_, rules, packet, expected) => {
  const snapshot = await snapshotOf(["$ sudo iptables -S INPUT", ...rules, "$ ", ""].join("\n"));
  const result = traceHook(snapshot, snapshot.hosts[0], "input", { ...PACKET, ...packet });
  expect(result).toMatchObject(expected);
});
