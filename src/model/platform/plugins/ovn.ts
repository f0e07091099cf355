import { type Plugin, patchConfigMap, traits } from "./plugin.ts";

/** What it reserves of the card's MTU for Geneve. */
const OVERHEAD = 100;

export const ovn: Plugin<"ovn"> = {
  name: "ovn",
  title: "OVN-Kubernetes",
  words: null,
  agents: /^ovnkube-node$/,
  pods: ["ovnkube"],
  hostPods: [],
  namespace: /^ovn-/,
  signs: /^(ovnkube-|ovn-k8s-)/,
  devices: { "pod-bridge": /^ovn-k8s-mp/, opaque: /^ovn-k8s-/ },
  tunnels: [],
  configuredTunnel: null,
  ports: [],
  podRangeSettings: [],
  chains: { all: /^OVN-/ },
  rank: 7,
  embeds: [],
  ...traits("mayBypassNetfilter", "mayReplaceProxy"),
  setups: [
    {
      agent: { namespace: "ovn-kubernetes", name: "ovnkube-node", selector: "app=ovnkube-node" },
      mtu: ({ size }, agent) => patchConfigMap(agent, "ovn-config", "mtu", size - OVERHEAD),
    },
    {
      installer: "openshift",
      agent: {
        namespace: "openshift-ovn-kubernetes",
        name: "ovnkube-node",
        selector: "app=ovnkube-node",
      },
      mtu: ({ size }) => [
        {
          text: `Migrate the cluster network to an MTU of ${size - OVERHEAD}, by spec.migration.mtu of Network.operator.openshift.io/cluster. Follow OpenShift's procedure, which reboots each node in turn.`,
          disruptive: true,
        },
      ],
    },
  ],
};
