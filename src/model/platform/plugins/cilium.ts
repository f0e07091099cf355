import { RESTART, setChartValues } from "../change.ts";
import { type Plugin, traits } from "./plugin.ts";

const AGENT = { namespace: "kube-system", name: "cilium", selector: "k8s-app=cilium" };
const FIND_MTU = {
  text: "Cilium takes the MTU of the card between the nodes, and subtracts its tunnel's share itself. The smallest such card's is CARD_MTU below.",
};

export const cilium: Plugin<"cilium"> = {
  name: "cilium",
  title: "Cilium",
  words: "cilium",
  agents: /^(cilium|cilium-agent|anetd)$/,
  pods: ["cilium", "anetd"],
  hostPods: ["cilium", "anetd"],
  namespace: /^cilium$/,
  signs: /^(cilium_|cilium-(operator|envoy|node-init)-|lxc[0-9a-f]{12})/,
  devices: {
    "pod-bridge": /^cilium_(host|net)/,
    pod: /^lxc/,
    overlay: /^cilium_/,
    opaque: /^(cilium_|lxc[0-9a-f_])/,
  },
  tunnels: [
    { device: /^cilium_vxlan$/, name: "VXLAN", overhead: 50, port: 8472, needsNoRoute: true },
    { device: /^cilium_geneve$/, name: "Geneve", overhead: 50, port: 6081, needsNoRoute: true },
    { device: /^cilium_wg0$/, name: "WireGuard", overhead: 60, port: 51871, needsNoRoute: true },
  ],
  configuredTunnel: null,
  ports: [],
  podRangeSettings: [
    ["cilium", "cluster-pool-ipv4-cidr"],
    ["cilium", "cluster-pool-ipv6-cidr"],
  ],
  chains: { all: /^CILIUM_/, forward: "CILIUM_FORWARD" },
  rank: 1,
  embeds: [],
  ...traits("mayBypassNetfilter", "speaksBgp", "mayReplaceProxy"),
  setups: [
    {
      how: "with Helm",
      agent: AGENT,
      mtu: () => [
        {
          text: "Set the Helm value MTU to that of the card between the nodes. With a chained plugin, also set cni.enableRouteMTUForCNIChaining, so that Cilium lowers the pods' routes.",
        },
        RESTART,
      ],
    },
    {
      installer: "rke2",
      agent: AGENT,
      mtu: () => [FIND_MTU, setChartValues("rke2-cilium", "MTU: CARD_MTU"), RESTART],
    },
    {
      installer: "kubespray",
      agent: AGENT,
      mtu: () => [
        FIND_MTU,
        {
          text: "Set this in Kubespray's inventory, and run cluster.yml with --tags network.",
          snippet: "cilium_mtu: CARD_MTU",
        },
        RESTART,
      ],
    },
    { installer: "gke", agent: { ...AGENT, name: "anetd" } },
  ],
};
