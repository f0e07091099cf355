import { type Plugin, traits } from "./plugin.ts";

export const kindnet: Plugin<"kindnet"> = {
  name: "kindnet",
  title: "kindnet",
  words: null,
  agents: /^kindnet$/,
  pods: ["kindnet"],
  hostPods: [],
  namespace: null,
  signs: null,
  devices: {},
  tunnels: [],
  configuredTunnel: null,
  ports: [],
  podRangeSettings: [],
  chains: null,
  rank: 8,
  embeds: [],
  ...traits("followsPodCidr", "routesToEachNode", "mtuFollowsCard"),
  setups: [{ agent: { namespace: "kube-system", name: "kindnet", selector: "app=kindnet" } }],
};
