import { readFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import fc from "fast-check";
import { dump, load as loadYaml } from "js-yaml";
import { describe, expect, test } from "vitest";
import { ask, load, traceCapture, tryChanges, withChanges } from "../../src/analysis/index.ts";
import { applyChanges, changesOfManifest, typedAt } from "../../src/change/index.ts";
import { analyze, renderTrialMarkdown, renderTrialText } from "../../src/index.ts";
import { memoryInput, walkFiles } from "../../src/intake/index.ts";
import { selectedBy } from "../../src/model/policy/index.ts";
import { boundAddresses } from "../../src/model/query/addresses.ts";
import { proxyMode } from "../../src/model/query/proxy.ts";
import { formatIp } from "../../src/net/ip.ts";
import { builtInRules as rules } from "../../src/rules/index.ts";
import { sightingsOf } from "../../src/service/issues/sightings.ts";
import { reachability } from "../../src/trace/index.ts";
import { tarOf } from "../intake/support.ts";

const PATH = "test/fixtures/repair/after.tar.gz";
const archive = memoryInput("after.tar.gz", readFileSync(PATH), true);
const capture = await load([archive]);
const shop = await load([memoryInput("shop.yaml", readFileSync("examples/shop.yaml"))]);

const texts = new Map();
for await (const { path, bytes } of walkFiles([archive], {})) {
  texts.set(path, (await buffer(bytes)).toString());
}
const objects = [...texts]
  .filter(([path]) => path.startsWith("cluster/"))
  .flatMap(([, text]) => loadYaml(text).items);

const at = typedAt("(test)", "");
const apply = (text) => ({ apply: [memoryInput("new.yaml", text)] });
const run = (command) => ({ run: { command } });
const tried = (loaded, ...requests) => tryChanges(loaded, requests, { rules });
const said = (paths) => paths.map(({ description }) => description);
const rulesOf = (findings) => findings.map(({ rule }) => rule);

const metrics = objects.find(
  ({ kind, metadata }) => kind === "Service" && metadata.name === "metrics",
);
const [port] = metrics.spec.ports;
const [controlPlane, ...workers] = capture.main.hosts;
const nodeIp = objects.find(
  ({ kind, metadata }) => kind === "Node" && metadata.name === controlPlane.name,
).status.addresses[0].address;
const service = (name, spec) => {
  const ports = [{ name: port.name, port: 81, targetPort: port.targetPort }];
  const metadata = { name, namespace: "shop" };
  return dump({
    apiVersion: "v1",
    kind: "Service",
    metadata,
    spec: { selector: metrics.spec.selector, ports, ...spec },
  });
};

/** The capture with kube-proxy in a mode, and nothing left of another. */
function inMode(mode, loaded = capture, by = ["nftables"]) {
  const set = (value) => ({
    type: "set",
    at,
    component: "kube-proxy",
    key: "proxy-mode",
    values: [value],
  });
  const { snapshot, notModelled } = applyChanges(loaded.main, [...by, mode].map(set));
  expect(notModelled).toEqual([]);
  return { ...loaded, main: snapshot, snapshots: [snapshot] };
}

test("applying any of a capture's own objects changes nothing, with or without their status", () => {
  const property = fc.property(
    fc.shuffledSubarray(objects, { minLength: 1 }),
    fc.boolean(),
    (some, isBare) => {
      const items = some.map((object) => {
        const isStripped = isBare && ["Service", "ConfigMap"].includes(object.kind);
        const { name, namespace, labels } = object.metadata;
        return isStripped
          ? { ...object, metadata: { name, namespace, labels }, status: undefined }
          : object;
      });
      const list = { apiVersion: "v1", kind: "List", items };
      const changed = applyChanges(capture.main, changesOfManifest(list, at));
      expect([changed.effects, changed.notModelled, changed.refused]).toEqual([[], [], []]);
      expect(changed.snapshot).toBe(capture.main);
    },
  );
  fc.assert(property, { seed: 17, numRuns: 15 });
});

describe.each(["ipvs", "iptables", "nftables"])("in %s mode", (mode) => {
  test("every path works", () => {
    const { main } = inMode(mode);
    expect(main.hosts.map((host) => proxyMode(main, host).value)).toEqual(
      main.hosts.map(() => mode),
    );
    expect(new Set(reachability(main).checks.map(({ status }) => status))).toEqual(new Set(["ok"]));
  });

  test("a new Service leads to the pods that it selects, until its selector changes", async () => {
    const from = `node:${workers[0].name}`;
    const traced = async (to, ...requests) => {
      const [trace] = await traceCapture(await withChanges(inMode(mode), requests, {}), [
        { from, to },
      ]);
      return [trace.outcome, trace.backends.toSorted()];
    };
    const second = apply(service("second"));
    expect(await traced("svc:shop/second:81", second)).toEqual(
      await traced(`svc:shop/metrics:${port.port}`),
    );
    const patch = run(`kubectl -n shop patch svc second -p '{"spec":{"selector":{"app":"none"}}}'`);
    expect(await traced("svc:shop/second:81", second, patch)).toEqual(["refused", []]);
  });

  test("a node's address in externalIPs breaks only IPVS", async () => {
    const text = service("public", { externalIPs: [nodeIp] });
    const { findings, paths } = await tried(inMode(mode), apply(text));
    expect(paths.broke.length > 0).toBe(mode === "ipvs");
    const causes = findings.new.map(({ rule, cause }) => [rule, cause.path, cause.text]);
    expect(causes).toEqual(
      mode === "ipvs" ? [["ipvs-node-ip-captured", "new.yaml", `- ${nodeIp}`]] : [],
    );
  });
});

test.each([
  ["v1.22.17", true, true],
  ["v1.25.3", true, false],
  ["v1.27.1", true, false],
  ["v1.27.2", false, true],
])(
  "on %s, a node's address in externalIPs is bound there: %s, and keeps other node ports: %s",
  async (version, isBound, keepsNodePorts) => {
    const files = [...texts].map(([path, text]) => [path, text.replaceAll("v1.34.3", version)]);
    const older = await load([
      memoryInput("older.tar", await tarOf(Object.fromEntries(files)), true),
    ]);
    const stateOf = ({ main }) => {
      const host = main.host(controlPlane.name);
      const isOwn = (ip) => formatIp(ip) === nodeIp;
      const servers = host.facts("virtual-server").map(({ match }) => match);
      return [
        boundAddresses(host).some(({ value }) => isOwn(value)),
        servers.some((match) => isOwn(match.ip) && match.port === port.nodePort),
      ];
    };

    const taken = await withChanges(
      inMode("ipvs", older, []),
      [apply(service("public", { externalIPs: [nodeIp] }))],
      {},
    );
    expect(stateOf(taken)).toEqual([isBound, keepsNodePorts]);
    const freed = await withChanges(taken, [{ delete: "svc:shop/public" }], {});
    expect(stateOf(freed)).toEqual([false, true]);
  },
);

test("deleting the DNS Service names the workloads that lose it", async () => {
  const trial = await tried(capture, { delete: "svc:kube-system/kube-dns" });
  expect(said(trial.paths.broke)).toEqual([
    expect.stringMatching(/shop\/metrics.* can no longer reach DNS$/),
  ]);
  for (const text of [renderTrialText(trial), renderTrialMarkdown(trial)])
    expect(text).toMatch(/Breaks[\s\S]*Closes/);
});

test("a node port that is taken is refused, and nothing is made", async () => {
  const text = service("second", {
    type: "NodePort",
    ports: [{ port: 81, nodePort: port.nodePort }],
  });
  const { refused, changes } = await tried(capture, apply(text));
  expect([refused[0].text, changes]).toEqual([
    expect.stringContaining("taken by shop/metrics"),
    [],
  ]);
});

test("analyze marks what a manifest would cause, and ignores one that changes nothing", async () => {
  const beside = (text) => analyze([PATH, { name: "new.yaml", text }]);
  const report = await beside(service("metrics", { selector: { app: "none" } }));
  expect(sightingsOf(report)).toEqual([]);
  expect(report.findings).toMatchObject([
    { rule: "service-no-endpoints", proposed: true, confidence: "likely" },
  ]);
  expect(report.findings[0].summary).toMatch(/^This is not so yet.*before they are applied\.$/);
  const { steps, alternatives = [] } = report.findings[0].fix;
  expect(steps).not.toEqual([]);
  expect(JSON.stringify([steps, alternatives])).not.toContain('"command":');

  const same = dump({
    ...metrics,
    metadata: { name: "metrics", namespace: "shop" },
    status: undefined,
  });
  expect((await beside(same)).verdict).toBe("clean");
});

describe("with manifests alone", () => {
  const POLICY = { delete: "netpol:shop/orders-from-web" };
  const ORDERS = "Service shop/orders on port 80";

  test("a policy's removal heals what a setting asks for, and opens the rest", async () => {
    const { paths, findings } = await tried(shop, POLICY);
    expect(said(paths.healed)).toEqual([`shop/web can now reach ${ORDERS}`]);
    expect(said(paths.opened)).toEqual([`outside clients can now reach ${ORDERS}`]);
    expect(rulesOf(findings.gone)).toEqual(["policy-blocks-traffic"]);

    const request = { from: "deploy:shop/web", to: "orders:80" };
    expect((await ask(await withChanges(shop, [POLICY], {}), request, { rules })).policy).toBe(
      "allowed",
    );
  });

  test.each([
    ["kubectl -n shop scale deploy/orders --replicas 0"],
    ["kubectl delete -n shop deployment orders"],
    [`kubectl -n shop patch svc orders --type merge -p '{"spec":{"selector":{"app":"x"}}}'`],
    [
      `kubectl -n shop patch svc orders --type=json -p '[{"op":"add","path":"/spec/ports/0/targetPort","value":"x"}]'`,
    ],
    [
      `kubectl -n shop patch deploy orders -p '{"spec":{"template":{"metadata":{"labels":{"app":"x"}}}}}'`,
    ],
  ])("%s breaks the Service", async (command) => {
    const { paths } = await tried(shop, run(command));
    expect(said(paths.broke)).toContain(`Clients can no longer reach ${ORDERS}`);
    expect(paths.broke[0].cause.text).toBe(command);
  });

  test("a route's URL breaks with its backend, and closes with the route", async () => {
    const ingress = dump({
      apiVersion: "networking.k8s.io/v1",
      kind: "Ingress",
      metadata: { name: "shop", namespace: "shop" },
      spec: {
        rules: [
          {
            host: "shop.example.com",
            http: {
              paths: [
                {
                  path: "/",
                  pathType: "Prefix",
                  backend: { service: { name: "orders", port: { number: 80 } } },
                },
              ],
            },
          },
        ],
      },
    });
    const routed = await withChanges(shop, [POLICY, apply(ingress)], {});
    const lost = ["Clients can no longer reach http://shop.example.com/"];
    const patch = [
      { op: "add", path: "/spec/rules/0/http/paths/0/backend/service/port/number", value: 81 },
    ];
    const command = `kubectl -n shop patch ingress shop --type=json -p '${JSON.stringify(patch)}'`;
    expect(said((await tried(routed, run(command))).paths.broke)).toEqual(lost);
    expect(said((await tried(routed, { delete: "ingress:shop/shop" })).paths.closed)).toEqual(lost);
  });

  test.each([
    [run("kubectl drain n1"), "kubectl drain is not modelled"],
    [run("kubectl -n shop delete svc orders --dry-run=client"), "--dry-run"],
    [
      run(`kubectl -n shop patch deploy web -p '{"spec":{"template":{"spec":{"priority":1}}}}'`),
      "spec.template.spec.priority",
    ],
    [{ delete: "svc:shop/order" }, "shop/orders"],
    [
      apply("apiVersion: networking.istio.io/v1\nkind: VirtualService\nmetadata:\n  name: a\n"),
      "VirtualService",
    ],
  ])("what is not modelled never reads as no effect: %#", async (request, words) => {
    const { summary, notModelled } = await tried(shop, request);
    expect(notModelled.map(({ text }) => text)).toEqual([expect.stringContaining(words)]);
    expect(summary).toContain("is not known");
  });

  test("a change that does nothing says so", async () => {
    const { summary } = await tried(shop, apply(readFileSync("examples/shop.yaml", "utf8")));
    expect(summary).toBe("This changes nothing.");
  });

  test.each([
    [{ delete: "orders" }, "KIND:NAMESPACE/NAME"],
    [run("kubectl scale deploy web"), "--replicas"],
    [run("kubectl patch svc orders -p '{'"), "JSON or YAML"],
    [run("sysctl -w net.ipv4.ip_forward=1"), "which node"],
    [apply("Please apply the change that we spoke of.\n"), "no Kubernetes manifest"],
  ])("a malformed change names its fault: %#", async (request, words) => {
    await expect(tried(shop, request)).rejects.toThrow(words);
  });
});

test("of several commands on a node, the one that breaks a path is its cause", async () => {
  const on = workers[0].name;
  const commands = [
    "ip route add blackhole 203.0.113.9/32",
    "iptables -I OUTPUT -p udp --dport 53 -j REJECT",
  ];
  const { paths, findings } = await tried(
    capture,
    ...commands.map((command) => ({ run: { on, command } })),
  );
  const causes = [...paths.broke, ...findings.new].map(({ cause }) => cause.text);
  expect(new Set(causes)).toEqual(new Set([commands[1]]));
});

describe("a trace after a change that the nodes' captured state does not show", () => {
  const traced = async (loaded, request, ...requests) => {
    const [trace] = await traceCapture(await withChanges(loaded, requests, {}), [request]);
    return trace;
  };

  test("is unknown through the node of a command that is not modelled, and only there", async () => {
    const command = { run: { on: workers[0].name, command: "tc qdisc add dev eth0 root netem" } };
    const from = (host) => ({ from: `node:${host.name}`, to: `${nodeIp}:10250` });
    expect(await traced(capture, from(workers[0]), command)).toMatchObject({
      outcome: "unknown",
      reason: expect.stringContaining("tc is not a program"),
      paths: [{ otherwise: { outcome: "delivered" } }],
    });
    expect((await traced(capture, from(controlPlane), command)).outcome).toBe("delivered");
  });

  const noChains = "*filter\n:INPUT ACCEPT [0:0]\n:FORWARD ACCEPT [0:0]\nCOMMIT\n";

  test.each([
    ["on every host", []],
    ["on all but the first", [memoryInput("nodes/a-bastion/iptables-save.txt", noChains)]],
  ])("follows a changed policy or label, not Calico's old chains %s", async (_, others) => {
    const files = [...others];
    const packed = readFileSync("test/fixtures/lab/calico-policy-dns.tar.gz");
    for await (const { path, bytes } of walkFiles([memoryInput("c.tar.gz", packed, true)], {})) {
      const [, name] = path.split("input/");
      if (name) files.push(memoryInput(name, await buffer(bytes)));
    }
    const calico = await load(files);
    const [policy] = calico.main.facts("network-policy");
    const pod = calico.main.facts("pod").find(selectedBy(calico.main, policy));
    const from = `pod:${pod.namespace}/${pod.name}`;
    const dns = (proto) => ({ from, proto, to: "svc:kube-system/kube-dns:53" });
    const closed = dump({
      apiVersion: "networking.k8s.io/v1",
      kind: "NetworkPolicy",
      metadata: { name: "closed", namespace: "kube-system" },
      spec: { podSelector: {}, policyTypes: ["Ingress"] },
    });
    const unlabel = run(`kubectl -n ${pod.namespace} label pod ${pod.name} app-`);

    expect((await traced(calico, dns("udp"))).outcome).toBe("dropped");
    expect((await traced(calico, dns("udp"), unlabel)).outcome).toBe("delivered");
    expect((await traced(calico, dns("tcp"))).outcome).toBe("delivered");
    const { outcome, paths } = await traced(calico, dns("tcp"), apply(closed));
    expect([outcome, paths[0].reason]).toEqual(["dropped", expect.stringContaining("/closed")]);
  });
});
