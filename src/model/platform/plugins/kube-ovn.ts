import { type Plugin, traits } from "./plugin.ts";

/** What it reserves of the card's MTU for Geneve. */
const OVERHEAD = 100;

export const kubeOvn: Plugin<"kube-ovn"> = {
  name: "kube-ovn",
  title: "Kube-OVN",
  words: "kube-ovn",
  agents: /^kube-ovn-cni$/,
  pods: ["kube-ovn"],
  hostPods: [],
  namespace: null,
  signs: /^kube-ovn-/,
  devices: { opaque: /^ovn0/ },
  tunnels: [],
  configuredTunnel: null,
  ports: [],
  podRangeSettings: [],
  chains: null,
  rank: 7,
  embeds: [],
  ...traits("mayBypassNetfilter", "mayReplaceProxy"),
  setups: [
    {
      agent: { namespace: "kube-system", name: "kube-ovn-cni", selector: "app=kube-ovn-cni" },
      mtu: ({ size }, { namespace, name }) => [
        {
          text: "Add this to the args of the cni-server container. Its pods restart one node at a time.",
          command: `kubectl -n ${namespace} edit daemonset ${name}`,
          snippet: `- --mtu=${size - OVERHEAD}`,
        },
      ],
    },
  ],
};
