import { generic, PROXY_DAEMONSET } from "./generic.ts";
import type { Installer } from "./installer.ts";
import { managedBy } from "./managed.ts";

const shared = managedBy("AKS");

export const aks: Installer = {
  name: "aks",
  title: "AKS",
  words: "aks",
  signs: { version: null, node: /^(kubernetes\.azure\.com\/|aks-\w+-\d{8}-)/, pod: null },
  ranges: null,
  ports: [],
  managed: true,
  defaults: { plugin: null, ipvs: false },
  balancerPods: {},
  service: generic.service,
  proxy: {
    ...shared.proxy,
    runsAs: { ...PROXY_DAEMONSET, selector: "component=kube-proxy" },
    set: (option, snapshot) => {
      if (option.flag !== "proxy-mode") return shared.proxy.set(option, snapshot);
      const text = "Put this in a file, and give it to az aks update with --kube-proxy-config.";
      const snippet = JSON.stringify({ enabled: true, mode: option.value.toUpperCase() });
      return [{ text, snippet, disruptive: true }];
    },
  },
  kubelet: shared.kubelet,
  dns: {
    ...generic.dns,
    upstreams: [
      {
        text: "AKS rewrites the Corefile. In coredns-custom, and in the virtual network's DNS settings, name only servers that answer, and that do not send queries back to the cluster.",
        command: "kubectl -n kube-system edit configmap coredns-custom",
      },
    ],
  },
  advertise: shared.advertise,
  disable: { serviceLb: null, traefik: null },
};
