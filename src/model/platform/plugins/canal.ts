import { nested, RESTART, setChartValues } from "../change.ts";
import { setFelixBackend } from "./calico.ts";
import { editNetConf, setRke2Network } from "./flannel.ts";
import { editConfigMap, type Plugin, patchConfigMap, SOME_CARD, traits } from "./plugin.ts";

const AGENT = { namespace: "kube-system", name: "canal", selector: "k8s-app=canal" };

const inChart = (values: string) => [setChartValues("rke2-canal", values), RESTART] as const;

export const canal: Plugin<"canal"> = {
  name: "canal",
  title: "Canal",
  words: "canal",
  agents: /^(rke2-)?canal(-node)?$/,
  pods: ["canal", "rke2-canal"],
  hostPods: ["canal"],
  namespace: null,
  signs: null,
  devices: {},
  tunnels: [],
  configuredTunnel: null,
  ports: [],
  podRangeSettings: [],
  chains: null,
  rank: 2,
  embeds: ["flannel", "calico"],
  ...traits("followsPodCidr", "routesToEachNode", "neverUsesRouters"),
  setups: [
    {
      agent: AGENT,
      mtu: ({ size }, agent) => patchConfigMap(agent, "canal-config", "veth_mtu", size),
      card: (card = SOME_CARD, agent) => [
        {
          text: "Name the interface that the nodes share.",
          command: editConfigMap(agent, "canal-config"),
          snippet: `canal_iface: ${card}`,
        },
        RESTART,
      ],
      network: editNetConf("canal-config"),
      iptablesBackend: setFelixBackend,
    },
    {
      installer: "rke2",
      agent: { ...AGENT, name: "rke2-canal" },
      // The chart spells it so.
      mtu: ({ size }) => inChart(nested("calico.vethuMTU", String(size))),
      card: (card = SOME_CARD) => inChart(nested("flannel.iface", card)),
      network: setRke2Network("rke2-canal-config"),
      iptablesBackend: ({ name }) => {
        return inChart(nested("calico.felixIptablesBackend", name.toLowerCase()));
      },
    },
  ],
};
