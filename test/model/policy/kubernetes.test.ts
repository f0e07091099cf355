import { dump } from "js-yaml";
import { describe, expect, test } from "vitest";
import { allowingPolicy } from "../../../src/model/policy/index.ts";
import { parseIp } from "../../../src/net/ip.ts";
import { ran } from "../../support/pastes.ts";
import {
  app,
  documents,
  list,
  matching,
  namespace,
  netpol,
  object,
} from "../../support/policies.ts";
import { db, node, outside, probe, under, web } from "./support.ts";

const toDb = (...ingress) => netpol("shop/db", { podSelector: app("db"), ingress });
const from = (...peers) => toDb({ from: peers });
const expression = (key, operator, values = []) => ({
  podSelector: { matchExpressions: [{ key, operator, values }] },
});
const teamB = matching({ team: "b" });
const block = { ipBlock: { cidr: "198.51.100.0/24", except: ["198.51.100.128/25"] } };
const onPorts = (...ports) => toDb({ ports });

test.each([
  ["no rule", toDb(), web, 80, "denied"],
  ["an empty rule", toDb({}), outside("8.8.8.8"), 80, "allowed"],
  ["an empty list of peers", from(), probe, 80, "allowed"],
  ["another namespace's policy", netpol("ops/all", {}), web, 80, "allowed"],
  [
    "only egress",
    netpol("shop/db", { podSelector: app("db"), policyTypes: ["Egress"] }),
    web,
    80,
    "allowed",
  ],
  [
    "egress rules imply the type",
    netpol("shop/web", { podSelector: app("web"), egress: [{ to: [block] }] }),
    web,
    80,
    "denied",
  ],
  [
    "empty egress does not",
    netpol("shop/web", { podSelector: app("web"), egress: [] }),
    web,
    80,
    "allowed",
  ],
  ["a pod selector", from({ podSelector: app("web") }), web, 80, "allowed"],
  ["which stays in its namespace", from({ podSelector: {} }), probe, 80, "denied"],
  ["every namespace", from({ namespaceSelector: {} }), probe, 80, "allowed"],
  ["which is not outside", from({ namespaceSelector: {} }), outside("8.8.8.8"), 80, "denied"],
  [
    "both selectors",
    from({ namespaceSelector: teamB, podSelector: app("web") }),
    probe,
    80,
    "denied",
  ],
  [
    "either selector",
    from({ namespaceSelector: teamB }, { podSelector: app("web") }),
    probe,
    80,
    "allowed",
  ],
  ["In", from(expression("tier", "In", ["a", "front"])), web, 80, "allowed"],
  ["NotIn, without the label", from(expression("zone", "NotIn", ["a"])), web, 80, "allowed"],
  ["Exists", from(expression("zone", "Exists")), web, 80, "denied"],
  ["DoesNotExist", from(expression("tier", "DoesNotExist")), web, 80, "denied"],
  ["a block", from(block), outside("198.51.100.127"), 80, "allowed"],
  ["its exception", from(block), outside("198.51.100.128"), 80, "denied"],
  [
    "a public block and a pod of unknown address",
    from(block),
    { ...web, ips: undefined },
    80,
    "denied",
  ],
  [
    "a block that holds a pod, on an unknown plugin",
    from({ ipBlock: { cidr: "10.0.0.0/8" } }),
    web,
    80,
    "unknown",
  ],
  ["TCP by default", onPorts({ port: 80 }), web, "80/udp", "denied"],
  ["a protocol alone", onPorts({ protocol: "SCTP" }), web, "9/sctp", "allowed"],
  ["the end of a range", onPorts({ port: 70, endPort: 80 }), web, 80, "allowed"],
  ["past a range", onPorts({ port: 70, endPort: 80 }), web, 81, "denied"],
  ["a named port", onPorts({ port: "http" }), web, 8080, "allowed"],
  ["another port than the named one", onPorts({ port: "http" }), web, 80, "denied"],
  ["a port that is no port", onPorts({ port: "{{ .port }}" }), web, 80, "unknown"],
  ["a misplaced key", netpol("shop/db", { matchLabels: { app: "x" } }), web, 80, "unknown"],
  ["a misspelt key", toDb({ form: [{ podSelector: {} }] }), probe, 80, "unknown"],
  [
    "unknown labels",
    from({ podSelector: app("web") }),
    { ...web, labels: undefined },
    80,
    "unknown",
  ],
  [
    "an unknown namespace",
    from({ namespaceSelector: teamB }),
    { ...web, namespace: "x" },
    80,
    "unknown",
  ],
  ["the pod itself", toDb(), db, 80, "allowed"],
  ["its own node", toDb(), node("n1"), 80, "allowed"],
  ["another node", toDb(), node("n2"), 80, "denied"],
])("%s", async (_, policy, client, port, expected) => {
  expect((await under(policy)).verdict(client, db, port)).toBe(expected);
});

test("policies add up, and doubt that cannot change the answer is left out", async () => {
  const open = netpol("shop/open", { ingress: [{ ports: [{ port: 80 }] }] });
  const { verdict } = await under(from({ podSelector: app("web") }), open);
  const stranger = { ...web, labels: undefined };
  expect([verdict(stranger, db, 80), verdict(stranger, db, 81)]).toEqual(["allowed", "unknown"]);
});

test("a pod on the host's network is selected by the letter, and a node in effect", async () => {
  const { ask } = await under(toDb());
  expect(ask(web, { ...db, hostNetwork: true })).toMatchObject({
    verdict: "denied",
    effect: "allowed",
  });
});

describe("admin policies", () => {
  const subject = { namespaces: matching({ team: "a" }) };
  const group = "policy.networking.k8s.io/v1alpha1";
  const rules = (action) => ({ subject, ingress: [{ action, from: [{ namespaces: {} }] }] });
  const admin = (name, priority, action) =>
    object(group, "AdminNetworkPolicy", name, { priority, ...rules(action) });
  const baseline = object(group, "BaselineAdminNetworkPolicy", "default", rules("Deny"));

  test.each([
    ["the lower priority wins", [admin("a", 9, "Deny"), admin("b", 1, "Allow"), toDb()], "allowed"],
    ["Deny beats a NetworkPolicy", [admin("a", 1, "Deny"), toDb({})], "denied"],
    ["Pass skips later ones", [admin("a", 1, "Pass"), admin("b", 2, "Deny")], "allowed"],
    ["Pass reaches the baseline", [admin("a", 1, "Pass"), baseline], "denied"],
    ["a NetworkPolicy hides the baseline", [baseline, toDb({})], "allowed"],
    ["a tie", [admin("a", 1, "Deny"), admin("b", 1, "Allow")], "unknown"],
  ])("%s", async (_, policies, expected) => {
    expect((await under(...policies)).verdict(web, db)).toBe(expected);
  });

  test("networks, nodes and domain names", async () => {
    const egress = [
      {
        action: "Allow",
        to: [{ domainNames: ["example.org"] }],
        ports: [{ portNumber: { port: 443 } }],
      },
      { action: "Deny", to: [{ nodes: {} }, { networks: ["8.0.0.0/8"] }] },
    ];
    const { verdict } = await under(
      object(group, "AdminNetworkPolicy", "a", { priority: 1, subject, egress }),
    );
    const answers = [node("n2"), outside("8.8.8.8"), outside("9.9.9.9")].map((to) =>
      verdict(web, to),
    );
    expect(answers).toEqual(["denied", "denied", "allowed"]);
    expect(verdict(web, outside("8.8.8.8"), 443)).toBe("unknown");
  });
});

describe("forms", () => {
  const policy = toDb(
    {
      from: [{ namespaceSelector: teamB, podSelector: app("probe") }, block],
      ports: [{ port: 70, endPort: 80 }],
    },
    { from: [expression("tier", "In", ["a", "front"])] },
  );
  const described = `
Name:         db
Namespace:    shop
Created on:   2025-01-18 20:31:07 +0100 CET
Labels:       <none>
Annotations:  <none>
Spec:
  PodSelector:     app=db
  Allowing ingress traffic:
    To Port Range: 70-80/TCP
    From:
      NamespaceSelector: team=b
      PodSelector: app=probe
    From:
      IPBlock:
        CIDR: 198.51.100.0/24
        Except: 198.51.100.128/25
    ----------
    To Port: <any> (traffic allowed to all ports)
    From:
      PodSelector: tier in (a,front)
  Not affecting egress traffic
  Policy Types: Ingress`;
  const table = ran(
    "kubectl -n shop get netpol",
    "NAME   POD-SELECTOR   AGE\ndb     app=db         2h",
  );

  test.each([
    ["YAML", documents(policy)],
    ["JSON", JSON.stringify(policy, null, 2)],
    ["describe", ran("kubectl -n shop describe netpol db", described)],
    ["describe without its command", described],
    ["describe with CRLF", described.replaceAll("\n", "\r\n")],
    ["a table and a list", table + ran("kubectl -n shop get netpol -o yaml", list(policy))],
  ])("%s gives the same answers", async (_, text) => {
    const { verdict } = await under(text);
    const allowed = [
      [probe, 75],
      [web, 9],
      [outside("198.51.100.1"), 80],
    ];
    const denied = [
      [probe, 81],
      [{ ...db, name: "other" }, 75],
      [outside("198.51.100.200"), 80],
    ];
    for (const [client, port] of allowed) expect(verdict(client, db, port)).toBe("allowed");
    for (const [client, port] of denied) expect(verdict(client, db, port)).toBe("denied");
  });

  test.each([
    ["a table", table],
    ["a cut description", described.split("\n").slice(0, -5).join("\n")],
  ])("%s leaves the pods that it selects unknown", async (_, text) => {
    const { verdict } = await under(text);
    expect([verdict(web, db), verdict(probe, web)]).toEqual(["unknown", "allowed"]);
  });

  test("a kind that is not modelled is never taken to allow", async () => {
    const antrea = object("crd.antrea.io/v1beta1", "NetworkPolicy", "shop/x", { priority: 1 });
    expect((await under(antrea, toDb({}))).verdict(web, db)).toBe("unknown");
  });
});

describe("a denial", () => {
  const fromWeb = [{ podSelector: app("web") }];
  const toService = netpol("shop/web", {
    podSelector: app("web"),
    egress: [{ to: [{ ipBlock: { cidr: "10.96.0.0/12" } }] }],
  });
  const allNamespaces = ran("kubectl get ns -o yaml", list(namespace("shop", { team: "a" })));

  test.each([
    ["service-port", toDb({ from: fromWeb, ports: [{ port: 80 }] }), web, 8080],
    ["protocol", onPorts({ port: 53 }), web, "53/udp"],
    ["port-name", toDb({ from: fromWeb, ports: [{ port: "sql" }] }), web, 8080],
    ["service-address", toService, web, 8080],
    ["joined-selectors", from({ namespaceSelector: teamB, podSelector: app("web") }), web, 8080],
    ["own-namespace-only", from({ podSelector: app("probe") }), probe, 8080],
    ["unused-namespace-label", from({ namespaceSelector: matching({ name: "ops" }) }), probe, 8080],
    ["excepted", from(block), outside("198.51.100.200"), 8080],
  ])("names the near miss %s", async (kind, policy, client, port) => {
    const { ask } = await under(policy, allNamespaces);
    const dialled = { servicePort: 80, serviceIps: [parseIp("10.96.0.9")] };
    expect(ask(client, db, port, dialled).nearMisses[0]?.kind).toBe(kind);
  });

  test("is lifted by its allowing policy, which opens nothing else", async () => {
    const { snapshot, ask } = await under(toDb());
    const { connection, decision } = ask(probe, db, 8080);
    const { verdict } = await under(toDb(), dump(allowingPolicy(snapshot, connection, decision)));
    expect(verdict(probe, db, 8080)).toBe("allowed");
    for (const other of [
      [probe, db, 80],
      [web, db, 8080],
      [{ ...probe, namespace: "shop" }, db, 8080],
    ]) {
      expect(verdict(...other)).toBe("denied");
    }
  });
});
