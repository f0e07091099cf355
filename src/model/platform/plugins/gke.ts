import { type Plugin, traits } from "./plugin.ts";

export const gke: Plugin<"netd"> = {
  name: "netd",
  title: "netd",
  words: null,
  agents: /^netd$/,
  pods: ["netd"],
  hostPods: [],
  namespace: null,
  signs: null,
  devices: { pod: /^gke[0-9a-f]/ },
  tunnels: [],
  configuredTunnel: null,
  ports: [],
  podRangeSettings: [],
  chains: null,
  rank: 8,
  embeds: [],
  ...traits("followsPodCidr", "routedByCloud", "mtuFollowsCard"),
  setups: [
    {
      how: "by GKE",
      agent: { namespace: "kube-system", name: "netd", selector: "k8s-app=netd" },
    },
  ],
};
