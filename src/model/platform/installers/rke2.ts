import { rolloutRestart } from "../operation.ts";
import { generic, proxyPodLog } from "./generic.ts";
import type { Installer } from "./installer.ts";
import { rancherService, setOption } from "./rancher.ts";

const NO_SERVICELB = { on: "every server", key: "enable-servicelb", value: "false" } as const;
const shared = rancherService("rke2");

export const rke2: Installer = {
  name: "rke2",
  title: "RKE2",
  words: "rke2",
  signs: { version: /\+rke2/, node: /^rke2\.io\//, pod: /^(helm-install-)?rke2-/ },
  ranges: { pods: ["rke2", "cluster-cidr"], services: ["rke2", "service-cidr"] },
  ports: [
    {
      port: 9345,
      purpose: "RKE2's supervisor",
      ifClosed: "nodes cannot join",
      neededIfListening: true,
    },
  ],
  managed: false,
  defaults: { plugin: "canal", ipvs: false },
  balancerPods: {},
  service: { server: "rke2-server", agent: "rke2-agent", either: "rke2-*.service" },
  proxy: { ...shared.proxy, log: proxyPodLog("component=kube-proxy") },
  kubelet: shared.kubelet,
  dns: {
    ...generic.dns,
    restart: rolloutRestart({
      type: "Deployment",
      name: "rke2-coredns-rke2-coredns",
      namespace: "kube-system",
    }),
    upstreams: [
      {
        text: "Helm owns the Corefile, and undoes a direct edit. Copy the list under servers, which this prints, into the HelmChartConfig kube-system/rke2-coredns. There, give forward only addresses that answer, and that do not send queries back to the cluster.",
        command: "helm -n kube-system get values rke2-coredns --all",
      },
    ],
  },
  advertise: shared.advertise,
  disable: { serviceLb: (snapshot) => setOption("rke2", NO_SERVICELB, snapshot), traefik: null },
};
