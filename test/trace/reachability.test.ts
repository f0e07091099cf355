import { expect, test } from "vitest";
import { reachability } from "../../src/trace/index.ts";
import { snapshotOf } from "../support/analyze.ts";
import { clusterFiles, iptables, nodes, SERVICE_RULES } from "./cluster.ts";

const HAIRPIN = "-A POSTROUTING -s 10.244.2.5/32 -d 10.244.2.5/32 -j MASQUERADE";
const rules = (filter = [], policy = "ACCEPT") => {
  return iptables({ nat: [...SERVICE_RULES, HAIRPIN], filter, policy });
};
const HEALTHY = { "n2/iptables-save.txt": rules() };

async function checksOf(changes = {}) {
  return reachability(await snapshotOf(clusterFiles({ ...HEALTHY, ...changes }))).checks;
}

const keysWith = (checks, status) => {
  return checks.filter((check) => check.status === status).map(({ key }) => key);
};

test("traces each class of path, under keys that name no pod", async () => {
  expect(keysWith(await checksOf(), "ok")).toEqual([
    "node-to-node n1 n2",
    "node-to-node n2 n1",
    "pod-to-pod n1 n2",
    "pod-to-pod n2 n1",
    "service shop/web cluster IP node n1",
    "service shop/web cluster IP pod n1",
    "service shop/web cluster IP node n2",
    "service shop/web cluster IP pod n2",
  ]);
});

test("a firewall between pods breaks their paths, and the trace agrees with the summary", async () => {
  const checks = await checksOf({ "n2/iptables-save.txt": rules([], "DROP") });
  const check = checks.find(({ key }) => key === "pod-to-pod n1 n2");

  expect(check).toMatchObject({ status: "broken", outcome: "dropped" });
  expect(check.trace.paths[0].reason).toBe(check.reason);
  expect(keysWith(checks, "ok")).toContain("node-to-node n1 n2");
});

test.each([
  [
    "a NetworkPolicy",
    [
      "-A FORWARD -d 10.244.2.5/32 -m conntrack --ctstate NEW -j cali-tw-cali1",
      "-A cali-tw-cali1 -j DROP",
    ],
    "pod-to-pod n1 n2",
  ],
  [
    "a worker's own firewall",
    ["-A INPUT -p tcp -m tcp --dport 10250 -j DROP"],
    "node-to-node n1 n2",
  ],
])("a drop by %s is intended", async (_, filter, key) => {
  const checks = await checksOf({ "n2/iptables-save.txt": rules(filter) });
  expect(keysWith(checks, "intended")).toContain(key);
  expect(keysWith(checks, "broken")).toEqual([]);
});

test("a path that fails on both sides of a doubt is broken", async () => {
  const filter = ["-A FORWARD -m time --weekdays Mon -j REJECT"];
  const checks = await checksOf({ "n2/iptables-save.txt": rules(filter, "DROP") });
  const check = checks.find(({ key }) => key === "pod-to-pod n1 n2");
  expect(check).toMatchObject({ status: "broken", outcome: "unknown" });
});

test("a node that is not Ready starts no path", async () => {
  const checks = await checksOf({ "cluster/nodes.json": nodes(["True", "False"]) });
  expect(new Set(checks.map((check) => check.fromNode))).toEqual(new Set(["n1"]));
});

test("nothing is traced without a node's state", async () => {
  const { checks, covered } = reachability(await snapshotOf({ "nodes.json": nodes() }));
  expect(checks).toEqual([]);
  expect(covered).toContain("No path was traced");
});

const DAMAGED = Object.keys(clusterFiles())
  .filter((path) => !path.includes("/n1/"))
  .map((path) => path.replace("nodes/", ""));

test.each(DAMAGED)("no path is broken by losing or cutting %s", async (path) => {
  const text =
    HEALTHY[path] ?? clusterFiles()[path.startsWith("cluster/") ? path : `nodes/${path}`];
  for (const damaged of [
    null,
    ...[0.3, 0.6, 0.9].map((share) => text.slice(0, text.length * share)),
  ]) {
    expect(keysWith(await checksOf({ [path]: damaged }), "broken"), String(damaged)).toEqual([]);
  }
});
