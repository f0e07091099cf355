import { describe, expect, test } from "vitest";
import { INSTALLERS } from "../../src/model/platform/installers/index.ts";
import { printStep } from "../../src/rules/kit/fixes/print.ts";
import * as kit from "../../src/rules/kit/index.ts";
import { snapshotOf } from "../support/analyze.ts";
import { expectSoundFix, installersNamed } from "../support/fixes.ts";

function nodes(version = "v1.31.4") {
  return `$ kubectl get nodes
NAME   STATUS   ROLES           AGE   VERSION
m1     Ready    control-plane   8d    ${version}
w1     Ready    <none>          8d    ${version}
`;
}

function pods(...names: string[]) {
  const rows = names.map((name) => {
    const [namespace, pod] = name.split("/");
    return `${namespace.padEnd(28)}${pod.padEnd(40)}1/1     Running   0          8d    10.0.0.2   w1`;
  });
  return `$ kubectl get pods -A -o wide
${"NAMESPACE".padEnd(28)}${"NAME".padEnd(40)}READY   STATUS    RESTARTS   AGE   IP         NODE
${rows.join("\n")}
`;
}

const K3S = nodes("v1.31.4+k3s1");
const RKE2 = nodes("v1.31.4+rke2r1");
const said = (name: string) => `The cluster was installed with ${name}.\n\n${nodes()}`;

const mtu = (snapshot) => pluginSetting(snapshot, "mtu", { size: 1400 });
const card = (snapshot) => pluginSetting(snapshot, "card", "eth1");
const network = (snapshot) =>
  pluginSetting(snapshot, "network", { family: 4, range: "10.1.0.0/16" });
const backend = (snapshot) => pluginSetting(snapshot, "iptablesBackend", { name: "NFT" });
const restart = (snapshot) => [kit.restartPlugin(snapshot, "", ["w1"])];
const proxy = (snapshot) => [kit.setProxySetting(snapshot, "ipvs-strict-arp", ["true"])];
const kubelet = (snapshot) => [kit.setKubeletSetting(snapshot, "resolv-conf", "/etc/real.conf")];

const printed = (ways) => ways.map((steps) => steps.map(printStep));

function pluginSetting(snapshot, key, value) {
  return kit.setPluginSetting(snapshot, { key, value, otherwise: "Set it." });
}

function allAdvice(snapshot) {
  return [
    ...[mtu, card, network, backend, restart, proxy, kubelet].flatMap((ways) => ways(snapshot)),
    kit.restartPlugin(snapshot, ""),
    kit.restartProxy(snapshot),
    kit.restartProxy(snapshot, ["m1", "w1"]),
    kit.setAdvertisedAddress(snapshot, "10.0.0.1"),
    kit.disableServiceLb(snapshot, ""),
    kit.administration(snapshot).dns.upstreams,
  ];
}

describe.each([...INSTALLERS.map(({ name }) => name), undefined])("under %s", (installer) => {
  test.each(kit.PLUGINS)(
    "advice for $name is that installer's and that plugin's",
    async (plugin) => {
      const { agent } =
        plugin.setups.find((setup) => setup.installer === installer) ?? plugin.setups[0];
      const cluster = installer ? said(installer) : nodes();
      const snapshot = await snapshotOf(cluster + pods(`${agent.namespace}/${agent.name}-x7k2p`));
      expect(kit.installer(snapshot)?.value).toBe(installer);
      expect(kit.networkPlugin(snapshot)?.value).toBe(plugin.name);

      const advice = printed(allAdvice(snapshot));
      for (const steps of advice) expectSoundFix({ steps });
      const named = installersNamed(advice);
      expect(named.filter((name) => name !== installer)).toEqual([]);
      expect(printed(restart(snapshot))[0][0].command).toBe(
        `kubectl -n ${agent.namespace} delete pod ${agent.name}-x7k2p`,
      );
    },
  );
});

const dropIn = (name: string, text: string) =>
  `$ cat /etc/rancher/k3s/config.yaml.d/${name}\n${text}\n`;
const ARGUMENT = "kube-proxy-arg:\n  - proxy-mode=ipvs";

test.each([
  ["k3s's own flannel, on an agent", K3S, restart, "systemctl restart k3s-agent", "kubectl"],
  [
    "flannel as pods on k3s",
    K3S + pods("kube-flannel/kube-flannel-ds-x7k2p"),
    restart,
    "delete pod kube-flannel-ds-x7k2p",
    "systemctl",
  ],
  ["RKE2's default plugin", RKE2, mtu, "vethuMTU: 1400", "patch configmap"],
  [
    "Calico on RKE2",
    RKE2 + pods("calico-system/calico-node-x7k2p"),
    mtu,
    "name: rke2-calico",
    "calico-config",
  ],
  [
    "Calico's operator",
    nodes() + pods("calico-system/calico-node-x7k2p"),
    card,
    "patch installation",
    "set env",
  ],
  ["Calico on MicroK8s", said("MicroK8s"), card, "cni-network/cni.yaml", "set env"],
  ["Canal's own backend value", RKE2, backend, "felixIptablesBackend: nft", "felixconfiguration"],
  [
    "flannel in kube-system",
    nodes() + pods("kube-system/kube-flannel-ds-amd64-x7k2p"),
    network,
    "-n kube-system rollout restart daemonset kube-flannel-ds-amd64",
    "-n kube-flannel",
  ],
  [
    "room for Weave's tunnel",
    nodes() + pods("kube-system/weave-net-x7k2p"),
    mtu,
    "WEAVE_MTU=1316",
    "flannel",
  ],
  [
    "a node whose pod is not shown",
    said("Kubespray"),
    restart,
    "-l k8s-app=calico-node --field-selector spec.nodeName=w1",
    "rollout",
  ],
  ["an unknown plugin", nodes(), restart, "kubectl get daemonsets -A", "flannel"],
  [
    "the last drop-in",
    K3S + dropIn("90-b.yaml", ARGUMENT) + dropIn("10-a.yaml", ARGUMENT),
    proxy,
    "90-b.yaml",
    "10-a.yaml",
  ],
  [
    "a drop-in for the kubelet",
    K3S + dropIn("20-dns.yaml", "kubelet-arg:\n  - resolv-conf=/x"),
    kubelet,
    "20-dns.yaml",
    "/var/lib/kubelet",
  ],
  [
    "Rancher's drop-in",
    K3S + dropIn("50-rancher.yaml", ARGUMENT),
    proxy,
    "machineGlobalConfig",
    "systemctl",
  ],
  ["EKS", nodes("v1.31.7-eks-c9b9175"), proxy, "configmap kube-proxy-config", "config.conf"],
  ["Kubespray's kubelet", said("Kubespray"), kubelet, "kubelet-config.yaml", "/var/lib/kubelet"],
])("a fix fits %s", async (_name, input, ways, says, neverSays) => {
  const text = JSON.stringify(printed(ways(await snapshotOf(input))));
  expect(text).toContain(says);
  expect(text).not.toContain(neverSays);
});

test("each way of installing Calico is an alternative, when the input does not tell", async () => {
  const ways = printed(mtu(await snapshotOf("We use Calico as the CNI.")));
  const { steps, alternatives } = kit.oneOf(...ways);
  expect(steps[0].command).toContain("calico-config");
  expect(alternatives.map((way) => way.steps[0].command)).toEqual([
    expect.stringContaining("patch installation"),
  ]);
});

test("servers and agents are each restarted by their own unit", async () => {
  const steps = kit.restartProxy(await snapshotOf(RKE2), ["m1", "w1", "elsewhere"]);
  expect(steps.map(({ command }) => command)).toEqual([
    "systemctl restart rke2-server",
    "systemctl restart rke2-agent",
    "systemctl try-restart 'rke2-*.service'",
  ]);
});

test.each([
  "tools/cilium-cli-demo-x7k2p",
  "kube-system/cilium-cli-demo-x7k2p",
  "shop/canal-x7k2p",
  "kube-system/aws-node-termination-handler-x7k2p",
])("the pod %s does not hide flannel", async (name) => {
  const snapshot = await snapshotOf(pods(name, "kube-flannel/kube-flannel-ds-b2c4d"));
  expect(kit.networkPlugin(snapshot)?.value).toBe("flannel");
});
