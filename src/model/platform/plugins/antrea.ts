import { RESTART } from "../change.ts";
import { editConfigMap, type Plugin, traits } from "./plugin.ts";

const GENEVE = 50;

export const antrea: Plugin<"antrea"> = {
  name: "antrea",
  title: "Antrea",
  words: "antrea",
  agents: /^antrea-agent$/,
  pods: ["antrea-agent", "antrea-controller"],
  hostPods: [],
  namespace: /^antrea/,
  signs: /^antrea-gw/,
  devices: { "pod-bridge": /^antrea-gw/, opaque: /^antrea-/ },
  tunnels: [],
  configuredTunnel: null,
  ports: [],
  podRangeSettings: [],
  chains: { all: /^ANTREA/, forward: "ANTREA-FORWARD" },
  rank: 7,
  embeds: [],
  ...traits("mayBypassNetfilter"),
  setups: [
    {
      agent: { namespace: "kube-system", name: "antrea-agent", selector: "component=antrea-agent" },
      mtu: ({ size }, agent) => [
        {
          text: `Set this in antrea-agent.conf. That leaves room for Geneve; in noEncap mode, ${size} fits.`,
          command: editConfigMap(agent, "antrea-config"),
          snippet: `defaultMTU: ${size - GENEVE}`,
        },
        RESTART,
      ],
    },
  ],
};
