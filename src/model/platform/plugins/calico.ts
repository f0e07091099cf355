import { settingsOf } from "../../query/settings.ts";
import { type Change, keepInInventory, nested, RESTART, setChartValues } from "../change.ts";
import { type JsonObject, patchOf } from "../operation.ts";
import {
  type Plugin,
  patchConfigMap,
  type Setter,
  type Setters,
  setVariable,
  traits,
} from "./plugin.ts";

const AGENT = { namespace: "kube-system", name: "calico-node", selector: "k8s-app=calico-node" };
const OPERATED = { ...AGENT, namespace: "calico-system" };
const MICROK8S_MANIFEST = "/var/snap/microk8s/current/args/cni-network/cni.yaml";

/** A pool that wraps only across subnets may never use its tunnel, and so is not listed. */
const TUNNEL_DEVICES = new Map([
  ["VXLAN", "vxlan.calico"],
  ["IPIP", "tunl0"],
]);

/** The variable outranks FelixConfiguration, so this works whichever of them is set now. */
export const setFelixBackend: Setter<"iptablesBackend"> = ({ name }, agent) => [
  setVariable(agent, "calico-node", "FELIX_IPTABLESBACKEND", name),
];

const setOperatedBackend: Setter<"iptablesBackend"> = (backend, agent, snapshot) => {
  if (backend.inEnvironment) return setFelixBackend(backend, agent, snapshot);
  const patch = { spec: { iptablesBackend: backend.name } };
  const command = patchOf({ type: "FelixConfiguration", name: "default" }, patch, "merge");
  return [{ text: "Tell Calico to use the same backend as kube-proxy.", command }];
};

const method = (card?: string) => (card ? `interface=${card}` : "kubernetes-internal-ip");

/** The operator takes one method only, so the default one is switched off. */
const detection = (card?: string) => ({
  firstFound: null,
  ...(card ? { interface: card } : { kubernetes: "NodeInternalIP" }),
});

const setMethod: Setter<"card"> = (card, agent) => [
  setVariable(agent, "calico-node", "IP_AUTODETECTION_METHOD", method(card)),
];

function patchInstallation(calicoNetwork: JsonObject): Change {
  const installation = { type: "Installation", name: "default" };
  const text = "Set it in the operator's Installation. Calico's pods restart one node at a time.";
  return [{ text, command: patchOf(installation, { spec: { calicoNetwork } }, "merge") }];
}

function inRke2Chart(field: string, value: unknown): Change {
  const values = nested(`installation.calicoNetwork.${field}`, JSON.stringify(value));
  return [setChartValues("rke2-calico", values)];
}

function inMicrok8sManifest(snippet: string): Change {
  return [
    { text: `On every node, set this in ${MICROK8S_MANIFEST}.`, snippet },
    { text: "Apply that file.", command: `microk8s kubectl apply -f ${MICROK8S_MANIFEST}` },
    RESTART,
  ];
}

const variable = (name: string, value: string) => `- name: ${name}\n  value: "${value}"`;

const FROM_MANIFEST: Setters = {
  mtu: ({ size }, agent) => patchConfigMap(agent, "calico-config", "veth_mtu", size),
  card: setMethod,
  iptablesBackend: setFelixBackend,
};

export const calico: Plugin<"calico"> = {
  name: "calico",
  title: "Calico",
  words: "calico",
  agents: /^calico-node$/,
  pods: ["calico-node", "calico-typha", "calico-kube-controllers"],
  hostPods: ["calico-node"],
  namespace: /^calico/,
  signs: /^(cali[0-9a-f]{11}|vxlan\.calico|projectcalico\.org\/)/,
  devices: { pod: /^cali[0-9a-f]/, overlay: /^(wireguard\.cali|wg-v6\.cali)/ },
  tunnels: [
    { device: /^tunl0$/, name: "IPIP", overhead: 20 },
    { device: /^vxlan\.calico$/, name: "VXLAN", overhead: 50, port: 4789 },
    { device: /^vxlan-v6\.calico$/, name: "VXLAN", overhead: 70, port: 4789, ipv6: true },
    {
      device: /^wireguard\.cali$/,
      name: "WireGuard",
      overhead: 60,
      port: 51820,
      needsNoRoute: true,
    },
  ],
  configuredTunnel(snapshot) {
    const [at] = settingsOf(snapshot, "calico", "encapsulation");
    return at && { device: TUNNEL_DEVICES.get(at.value) ?? "", at };
  },
  ports: [
    {
      port: 5473,
      purpose: "Calico's Typha",
      ifClosed: "calico-node does not become ready",
      neededIfListening: true,
    },
  ],
  podRangeSettings: [
    ["calico", "CALICO_IPV4POOL_CIDR"],
    ["calico", "CALICO_IPV6POOL_CIDR"],
  ],
  chains: {
    all: /^cali-/,
    policy: /^cali-(tw|fw|p[io]|pr[io]|g[io]|[ft]h|[ft]hfw)-/,
    policyEntries: /^cali-/,
    forward: "cali-FORWARD",
  },
  rank: 5,
  embeds: [],
  ...traits("usesBlocks", "routesToEachNode", "speaksBgp"),
  setups: [
    { agent: AGENT, ...FROM_MANIFEST },
    {
      how: "by its operator",
      agent: OPERATED,
      mtu: ({ size }) => patchInstallation({ mtu: size }),
      card: (card) => patchInstallation({ nodeAddressAutodetectionV4: detection(card) }),
      iptablesBackend: setOperatedBackend,
    },
    {
      installer: "rke2",
      agent: OPERATED,
      mtu: ({ size }) => inRke2Chart("mtu", size),
      card: (card) => inRke2Chart("nodeAddressAutodetectionV4", detection(card)),
      iptablesBackend: setOperatedBackend,
    },
    {
      installer: "kubespray",
      agent: AGENT,
      mtu: ({ size }) => [
        {
          text: "Set this in Kubespray's inventory, and run cluster.yml with --tags network.",
          snippet: `calico_mtu: ${size}\ncalico_veth_mtu: ${size}`,
        },
        RESTART,
      ],
      card: (card, agent, snapshot) => [
        ...setMethod(card, agent, snapshot),
        keepInInventory(`calico_ip_auto_method: ${method(card)}`),
      ],
      iptablesBackend: (backend, agent, snapshot) => [
        ...setFelixBackend(backend, agent, snapshot),
        keepInInventory(`calico_iptables_backend: ${backend.name}`),
      ],
    },
    {
      installer: "microk8s",
      agent: AGENT,
      mtu: ({ size }) => inMicrok8sManifest(`veth_mtu: "${size}"`),
      card: (card) => inMicrok8sManifest(variable("IP_AUTODETECTION_METHOD", method(card))),
      iptablesBackend: ({ name }) => inMicrok8sManifest(variable("FELIX_IPTABLESBACKEND", name)),
    },
  ],
};
