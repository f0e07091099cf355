import type { Stated } from "../../facts/source.ts";
import { settingsOf } from "../../query/settings.ts";
import type { Host, Snapshot } from "../../snapshot/snapshot.ts";
import {
  APPLY_TALOS_MANIFESTS,
  keepInInventory,
  nested,
  RESTART,
  setChartValues,
  setMachineConfig,
} from "../change.ts";
import { setOption } from "../installers/rancher.ts";
import {
  editConfigMap,
  type Plugin,
  type Setter,
  type Setters,
  SOME_CARD,
  traits,
} from "./plugin.ts";

const AGENT = { namespace: "kube-flannel", name: "kube-flannel-ds", selector: "app=flannel" };
const IN_KUBE_SYSTEM = { ...AGENT, namespace: "kube-system" };

const recreateTunnel: Setter<"mtu"> = ({ size, tunnel }) => {
  const text = `flannel takes the MTU from the card when it starts. If net-conf.json sets one, correct that, so that pods get ${size}.`;
  if (!tunnel) return [{ text }, RESTART];
  const remove = {
    text: `${tunnel} keeps the size that it was made with. Delete it on one node at a time, just before flannel restarts there: that node's pods are cut off in between.`,
    command: { type: "run", argv: ["ip", "link", "delete", tunnel] } as const,
    disruptive: true,
  };
  return [{ text }, remove, RESTART];
};

export function editNetConf(configMap: string): Setter<"network"> {
  return ({ family, range }, agent) => [
    {
      text: "In net-conf.json, set the network to the controller manager's --cluster-cidr.",
      command: editConfigMap(agent, configMap),
      snippet: range && `"${family === 4 ? "Network" : "IPv6Network"}": "${range}"`,
    },
    RESTART,
  ];
}

/** RKE2 hands its cluster-cidr to the chart, where it outranks the value podCidr. */
export function setRke2Network(configMap: string): Setter<"network"> {
  return (network, agent, snapshot) => [
    {
      text: `RKE2 gives its cluster-cidr to the chart, and no HelmChartConfig overrides that. Make sure that it is ${network.range ?? "the pods' range"} on every server, or Helm undoes the next step. A change takes effect when that server restarts.`,
    },
    ...editNetConf(configMap)(network, agent, snapshot),
  ];
}

const addArgument: Setter<"card"> = (card = SOME_CARD, { namespace, name }) => [
  {
    text: "Add the interface that the nodes share to the args of the kube-flannel container. Its pods restart one node at a time.",
    command: `kubectl -n ${namespace} edit daemonset ${name}`,
    snippet: `- --iface=${card}`,
  },
];

const FROM_MANIFEST = {
  mtu: recreateTunnel,
  card: addArgument,
  network: editNetConf("kube-flannel-cfg"),
} satisfies Setters;

const TUNNEL_DEVICES = new Map([
  ["vxlan", "flannel.1"],
  ["wireguard", "flannel-wg"],
  ["wireguard-native", "flannel-wg"],
  ["ipip", "flannel.ipip"],
]);

/** flannel's backend, such as vxlan or host-gw, with the line that names it. */
export function flannelBackend(snapshot: Snapshot, host: Host): Stated<string> | undefined {
  return (
    host.node?.annotations?.get("flannel.alpha.coreos.com/backend-type") ??
    settingsOf(snapshot, "flannel", "backend")[0] ??
    settingsOf(snapshot, "k3s", "flannel-backend")[0]
  );
}

export const flannel: Plugin<"flannel"> = {
  name: "flannel",
  title: "flannel",
  words: "flannel",
  agents: /^(kube-)?flannel(-ds)?(-(amd64|arm64|arm|ppc64le|s390x))?$/,
  pods: ["kube-flannel"],
  hostPods: ["kube-flannel"],
  namespace: /^flannel/,
  signs: /^flannel[.-]/,
  devices: { overlay: /^flannel/, userspace: /^flannel\d/ },
  tunnels: [
    { device: /^flannel\.\d+$/, name: "VXLAN", overhead: 50, port: 8472 },
    { device: /^flannel-v6\.\d+$/, name: "VXLAN", overhead: 50, port: 8472, ipv6: true },
    { device: /^flannel-wg$/, name: "WireGuard", overhead: 60, port: 51820 },
    { device: /^flannel-wg-v6$/, name: "WireGuard", overhead: 80, port: 51821, ipv6: true },
    { device: /^flannel\.ipip$/, name: "IPIP", overhead: 20 },
  ],
  configuredTunnel(snapshot, host) {
    const at = flannelBackend(snapshot, host);
    const port = Number(settingsOf(snapshot, "flannel", "backend-port")[0]?.value);
    return at && { device: TUNNEL_DEVICES.get(at.value) ?? "", port, at };
  },
  ports: [],
  podRangeSettings: [
    ["flannel", "FLANNEL_NETWORK"],
    ["flannel", "FLANNEL_IPV6_NETWORK"],
  ],
  chains: { all: /^FLANNEL-/, forward: "FLANNEL-FWD" },
  rank: 4,
  embeds: [],
  ...traits(
    "followsPodCidr",
    "usesBridge",
    "routesToEachNode",
    "neverUsesRouters",
    "mtuFollowsCard",
  ),
  setups: [
    { agent: AGENT, ...FROM_MANIFEST },
    {
      installer: "k3s",
      agent: AGENT,
      builtIn: true,
      mtu: recreateTunnel,
      card: (card = SOME_CARD, _agent, snapshot) => {
        const option = {
          on: "every node",
          key: "flannel-iface",
          value: card,
        } as const;
        return setOption("k3s", option, snapshot);
      },
      network: () => [
        {
          text: "k3s gives cluster-cidr to its flannel, and Nodes keep the podCIDR that they first got. Restore the original cluster-cidr on every server.",
        },
        RESTART,
      ],
    },
    {
      installer: "rke2",
      agent: IN_KUBE_SYSTEM,
      ...FROM_MANIFEST,
      card: (card = SOME_CARD) => {
        const args = JSON.stringify(["--ip-masq", "--kube-subnet-mgr", `--iface=${card}`]);
        return [setChartValues("rke2-flannel", nested("flannel.args", args))];
      },
      network: setRke2Network("kube-flannel-cfg"),
    },
    {
      installer: "kubespray",
      agent: { ...IN_KUBE_SYSTEM, name: "kube-flannel" },
      ...FROM_MANIFEST,
      card: (card = SOME_CARD, agent, snapshot) => [
        ...addArgument(card, agent, snapshot),
        keepInInventory(`flannel_interface: ${card}`),
      ],
      network: (network, agent, snapshot) => {
        const variable = network.family === 4 ? "kube_pods_subnet" : "kube_pods_subnet_ipv6";
        const keep = keepInInventory(`${variable}: ${network.range ?? "POD_RANGE"}`);
        return [...FROM_MANIFEST.network(network, agent, snapshot), keep];
      },
    },
    {
      installer: "talos",
      agent: { namespace: "kube-system", name: "kube-flannel", selector: "k8s-app=flannel" },
      ...FROM_MANIFEST,
      mtu: ({ size }) => [
        {
          text: `flannel sizes its tunnel from the card. Reboot each node in turn, so that pods get ${size}.`,
          disruptive: true,
        },
      ],
      card: (card = SOME_CARD) => [
        setMachineConfig(
          "each control-plane node",
          "cluster.network.cni.flannel.extraArgs",
          JSON.stringify([`--iface=${card}`]),
        ),
        APPLY_TALOS_MANIFESTS,
      ],
    },
  ],
};
