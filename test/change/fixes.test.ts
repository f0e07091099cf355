import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { load, tryChanges, withChanges } from "../../src/analysis/index.ts";
import { analyze, trace } from "../../src/index.ts";
import { memoryInput } from "../../src/intake/index.ts";
import { ownAddresses } from "../../src/model/query/addresses.ts";
import { formatIp } from "../../src/net/ip.ts";
import { renderMarkdown, renderText } from "../../src/report/index.ts";
import { builtInRules } from "../../src/rules/index.ts";
import { analyzeText, captureOf } from "../support/analyze.ts";

function node(own: number, peer: number, { forwards = 1, routed = true } = {}) {
  return `root@n${own}:~# ip addr
1: lo: <LOOPBACK,UP,LOWER_UP> mtu 65536 qdisc noqueue state UNKNOWN group default qlen 1000
    link/loopback 00:00:00:00:00:00 brd 00:00:00:00:00:00
    inet 127.0.0.1/8 scope host lo
       valid_lft forever preferred_lft forever
2: eth0: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 1500 qdisc fq state UP group default qlen 1000
    link/ether 52:54:00:00:00:0${own} brd ff:ff:ff:ff:ff:ff
    inet 10.0.0.${own}/24 brd 10.0.0.255 scope global eth0
       valid_lft forever preferred_lft forever
3: cni0: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 1500 qdisc noqueue state UP group default qlen 1000
    link/ether 52:54:00:00:01:0${own} brd ff:ff:ff:ff:ff:ff
    inet 10.244.${own}.1/24 brd 10.244.${own}.255 scope global cni0
       valid_lft forever preferred_lft forever
4: veth1@if2: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 1500 qdisc noqueue master cni0 state UP group default
    link/ether 52:54:00:00:02:0${own} brd ff:ff:ff:ff:ff:ff
root@n${own}:~# ip route
default via 10.0.0.254 dev eth0
10.0.0.0/24 dev eth0 proto kernel scope link src 10.0.0.${own}
10.244.${own}.0/24 dev cni0 proto kernel scope link src 10.244.${own}.1
${routed ? `10.244.${peer}.0/24 via 10.0.0.${peer} dev eth0\n` : ""}root@n${own}:~# sysctl net.ipv4.ip_forward net.bridge.bridge-nf-call-iptables
net.ipv4.ip_forward = ${forwards}
net.bridge.bridge-nf-call-iptables = 1
root@n${own}:~# iptables-save
*filter
:INPUT ACCEPT [0:0]
:FORWARD ACCEPT [0:0]
:OUTPUT ACCEPT [0:0]
COMMIT
root@n${own}:~# exit
`;
}

const objects = (own: number) => `apiVersion: v1
kind: Node
metadata:
  name: n${own}
  annotations:
    flannel.alpha.coreos.com/backend-type: host-gw
    flannel.alpha.coreos.com/public-ip: 10.0.0.${own}
spec: {podCIDR: 10.244.${own}.0/24}
status:
  addresses: [{type: InternalIP, address: 10.0.0.${own}}]
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Pod
metadata: {name: web-${own}, namespace: shop}
spec: {nodeName: n${own}, containers: [{name: web, image: web, ports: [{containerPort: 80}]}]}
status: {phase: Running, podIP: 10.244.${own}.5, conditions: [{type: Ready, status: "True"}]}
`;

const cluster = (fault = {}) => ({
  "n1.txt": node(1, 2),
  "n2.txt": node(2, 1, fault),
  "objects.yaml": `${objects(1)}---\n${objects(2)}`,
});
const asCaptures = (files) => Object.entries(files).map(([name, text]) => ({ name, text }));

test("a command is tried on the nodes that its step names, and the report says so", async () => {
  const report = await analyzeText(cluster({ forwards: 0 }));
  const { fix } = report.findings.find(({ rule }) => rule === "ip-forward-off");
  expect(fix.steps[0].nodes).toEqual(["n2"]);
  expect(fix.tried).toEqual({ result: "heals", healed: 2, broke: 0, opened: 0 });
  expect(JSON.stringify(report)).not.toContain('"effect"');
  for (const render of [renderText, renderMarkdown])
    expect(render(report)).toContain("Tried on the model: heals 2 paths, breaks none, opens none.");
});

test("freeing a captured address also makes every node forget what ARP told it", async () => {
  const bytes = readFileSync("examples/node-ip-captured.tar.gz");
  const capture = await load([memoryInput("capture.tar.gz", bytes, true)]);
  const [first, second] = capture.main.hosts;
  const { ip, device } = ownAddresses(first)[0];
  const command = `ip neigh replace ${formatIp(ip)} lladdr 52:54:00:00:00:99 nud reachable dev ${device}`;
  const misled = await withChanges(capture, [{ run: { on: second.name, command } }], {});
  const learnt = ({ main }) =>
    main
      .host(second.name)
      .facts("neighbour")
      .filter(({ state }) => state === "reachable");

  expect(learnt(misled)).toHaveLength(1);
  expect(learnt(await withChanges(misled, [{ fix: "all" }], { rules: builtInRules }))).toEqual([]);
});

test("a restart of the plugin is tried by its effect", async () => {
  const { findings } = await analyzeText(cluster({ routed: false }));
  expect(findings.map(({ rule, fix }) => [rule, fix.tried.result])).toEqual([
    ["pod-route-missing", "heals"],
  ]);
});

test("a trace can follow all fixes together", async () => {
  const captures = asCaptures(cluster({ forwards: 0, routed: false }));
  const request = { from: "pod:shop/web-2", to: "10.244.1.5:80" };
  const [first] = (await analyze(captures)).findings;
  const outcome = async (fix) => (await trace(captures, request, { changes: [{ fix }] })).outcome;
  expect(await outcome(first.fingerprint)).not.toBe("delivered");
  expect(await outcome("all")).toBe("delivered");
  await expect(outcome("v1:0")).rejects.toThrow("No finding has the fingerprint v1:0");
});

/** A rule that finds forwarding off on n2, and offers these commands, one a way. */
function offering(commands: string[], copies = 1) {
  const [first, ...alternatives] = commands.map((command) => {
    return { steps: [{ text: "Run it.", command, nodes: ["n2"] }] };
  });
  const check = ({ snapshot, report }) => {
    const at = snapshot.host("n2").sysctl("net.ipv4.ip_forward");
    for (let copy = 0; copy < copies && at.value === "0"; copy++) {
      const fault = { severity: "error", confidence: "confirmed", title: "Off", summary: "Off." };
      const fix = { steps: [{ ...first.steps[0], text: `Run it, ${copy}.` }], alternatives };
      report({ ...fault, anchor: `n2 ${copy}`, nodes: [], subjects: [], evidence: [at], fix });
    }
  };
  return { rules: [{ id: "acme-off", title: "Off", anchor: "the node", needs: [], check }] };
}

const MENDS = "sysctl -w net.ipv4.ip_forward=1";
const HARMS = `${MENDS} && iptables -A INPUT -j DROP`;

test("a fix that breaks a path gives way to another, or loses its commands", async () => {
  const files = cluster({ forwards: 0 });
  const [replaced] = (await analyzeText(files, offering([HARMS, MENDS]))).findings;
  expect(replaced.fix).toMatchObject({ steps: [{ command: MENDS }], tried: { result: "heals" } });

  const [withheld] = (await analyzeText(files, offering([HARMS]))).findings;
  expect(withheld.fix.tried).toMatchObject({ result: "partly", broke: 1 });
  expect(withheld.fix.steps.filter(({ command }) => command)).toEqual([]);
  const trial = await tryChanges(await captureOf(files), [{ fix: "all" }], offering([HARMS]));
  expect(trial.paths.broke).toEqual([]);
  expect(trial.notModelled).not.toEqual([]);
});

test.each(["reboot", "sysctl -w net.ipv4.conf.eth0.rp_filter=2"])(
  "%s is not said to heal",
  async (command) => {
    const { findings } = await analyzeText(cluster({ forwards: 0 }), offering([command]));
    expect(findings[0].fix.tried.result).toBe("not-modelled");
  },
);

test("of a crowd of findings, only the first dozen's fixes are tried", async () => {
  const { findings } = await analyzeText(cluster({ forwards: 0 }), offering([MENDS], 40));
  expect(findings).toHaveLength(40);
  expect(findings.filter(({ fix }) => fix.tried)).toHaveLength(12);
});
