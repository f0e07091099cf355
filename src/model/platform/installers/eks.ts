import { RESTART } from "../change.ts";
import { EDIT_COREFILE, editProxyConfigMap, generic } from "./generic.ts";
import type { Installer } from "./installer.ts";
import { managedBy } from "./managed.ts";

const PROXY_CONFIG_MAP = { name: "kube-proxy-config", key: "config" };

function keepInAddOn(addOn: string) {
  return {
    text: `If ${addOn} is a managed add-on, put the same in its configuration values (aws eks update-addon), or an update may undo it.`,
  };
}

const shared = managedBy("EKS");

export const eks: Installer = {
  name: "eks",
  title: "EKS",
  words: "eks",
  signs: { version: /-eks/, node: /^eks\.amazonaws\.com\//, pod: null },
  ranges: null,
  ports: [],
  managed: true,
  defaults: { plugin: "aws", ipvs: false },
  balancerPods: {},
  service: generic.service,
  proxy: {
    ...generic.proxy,
    show: `kubectl -n kube-system get configmap ${PROXY_CONFIG_MAP.name} -o yaml`,
    set: (option, snapshot) => [
      editProxyConfigMap(option, snapshot, PROXY_CONFIG_MAP),
      RESTART,
      keepInAddOn("kube-proxy"),
    ],
  },
  kubelet: shared.kubelet,
  dns: { ...generic.dns, upstreams: [EDIT_COREFILE, keepInAddOn("CoreDNS")] },
  advertise: shared.advertise,
  disable: { serviceLb: null, traefik: null },
};
