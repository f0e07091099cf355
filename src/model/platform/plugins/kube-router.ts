import { RESTART } from "../change.ts";
import { type Plugin, traits } from "./plugin.ts";

export const kubeRouter: Plugin<"kube-router"> = {
  name: "kube-router",
  title: "kube-router",
  words: "kube-router",
  agents: /^kube-router$/,
  pods: ["kube-router"],
  hostPods: ["kube-router"],
  namespace: null,
  signs: /^(kube-bridge|kube-dummy-if)$/,
  devices: { "pod-bridge": /^kube-bridge/, overlay: /^(tun-|kube-tunnel)/ },
  tunnels: [{ device: /^tun-\w+$/, name: "IPIP", overhead: 20 }],
  configuredTunnel: null,
  ports: [],
  podRangeSettings: [],
  chains: { all: /^KUBE-ROUTER-/, policy: /^KUBE-(POD-FW|NWPLCY)-/, policyEntries: /^KUBE-ROUTER/ },
  rank: 6,
  embeds: [],
  ...traits("followsPodCidr", "usesBridge", "routesToEachNode", "speaksBgp", "mtuFollowsCard"),
  setups: [
    {
      agent: { namespace: "kube-system", name: "kube-router", selector: "k8s-app=kube-router" },
      mtu: ({ size }) => [
        {
          text: `Run kube-router with --auto-mtu=false, and set "mtu": ${size} for the bridge in its CNI file in /etc/cni/net.d, on every node.`,
        },
        RESTART,
      ],
    },
  ],
};
