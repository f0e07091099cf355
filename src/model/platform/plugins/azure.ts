import { type Plugin, traits } from "./plugin.ts";

export const azure: Plugin<"azure"> = {
  name: "azure",
  title: "Azure CNI",
  words: null,
  agents: /^azure-cns$/,
  pods: ["azure-cns"],
  hostPods: [],
  namespace: null,
  signs: /^azv[0-9a-f]/,
  devices: { pod: /^azv/ },
  tunnels: [],
  configuredTunnel: null,
  ports: [],
  podRangeSettings: [],
  chains: { all: /^AZURE-NPM/, policy: /^AZURE-NPM/ },
  rank: 3,
  embeds: [],
  ...traits("routedByCloud", "mtuFollowsCard"),
  setups: [
    {
      how: "by AKS",
      agent: { namespace: "kube-system", name: "azure-cns", selector: "k8s-app=azure-cns" },
    },
  ],
};
