import { OVERLAY_CLOSED } from "../ports.ts";
import { type Plugin, setVariable, traits } from "./plugin.ts";

/** Its tunnel and encryption take up to 84 bytes, and the size must be a multiple of 4. */
function weaveMtu(card: number): number {
  return card - 84 - (card % 4);
}

export const weave: Plugin<"weave"> = {
  name: "weave",
  title: "Weave Net",
  words: "weave(?:net)?",
  agents: /^weave-net$/,
  pods: ["weave-net"],
  hostPods: ["weave-net"],
  namespace: null,
  signs: /^weave$/,
  devices: { "pod-bridge": /^weave$/ },
  tunnels: [],
  configuredTunnel: null,
  ports: [{ port: 6783, purpose: "the Weave overlay", ifClosed: OVERLAY_CLOSED }],
  podRangeSettings: [],
  chains: { all: /^WEAVE/, policy: /^WEAVE-NPC/ },
  rank: 7,
  embeds: [],
  ...traits("usesBlocks", "usesBridge"),
  setups: [
    {
      agent: { namespace: "kube-system", name: "weave-net", selector: "name=weave-net" },
      mtu: ({ size }, agent) => [
        setVariable(agent, "weave", "WEAVE_MTU", String(weaveMtu(size))),
        {
          text: "Reboot each node in turn. The weave bridge keeps the MTU that it was made with.",
          disruptive: true,
        },
      ],
    },
  ],
};
