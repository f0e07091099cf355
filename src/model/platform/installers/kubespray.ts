import { keepInInventory, RESTART } from "../change.ts";
import {
  EDIT_COREFILE,
  editKubelet,
  editProxyConfigMap,
  generic,
  showKubeletDns,
} from "./generic.ts";
import type { Installer } from "./installer.ts";
import { kubeadm } from "./kubeadm.ts";

const KUBELET_FILE = "/etc/kubernetes/kubelet-config.yaml";

/** The inventory's variables, by kube-proxy's flag. */
const PROXY_VARIABLES = new Map([
  ["proxy-mode", "kube_proxy_mode"],
  ["ipvs-exclude-cidrs", "kube_proxy_exclude_cidrs"],
  ["ipvs-strict-arp", "kube_proxy_strict_arp"],
  ["ipvs-scheduler", "kube_proxy_scheduler"],
  ["masquerade-all", "kube_proxy_masquerade_all"],
  ["nodeport-addresses", "kube_proxy_nodeport_addresses"],
]);

export const kubespray: Installer = {
  name: "kubespray",
  title: "Kubespray",
  words: "kubespray",
  signs: { version: null, node: null, pod: /^nginx-proxy-/ },
  ranges: {
    pods: ["kubespray", "kube_pods_subnet"],
    services: ["kubespray", "kube_service_addresses"],
  },
  ports: [],
  managed: false,
  defaults: { plugin: "calico", ipvs: true },
  balancerPods: { nginx: "nginx-proxy", haproxy: "haproxy" },
  service: generic.service,
  proxy: {
    ...kubeadm.proxy,
    set: (option, snapshot) => {
      const edit = editProxyConfigMap(option, snapshot);
      const variable = PROXY_VARIABLES.get(option.flag);
      if (!variable || !option.field) return [edit, RESTART];
      // Running cluster.yml again does not rewrite the ConfigMap, so both are changed.
      return [edit, RESTART, keepInInventory(`${variable}: ${option.field.yaml}`)];
    },
  },
  kubelet: {
    show: showKubeletDns(KUBELET_FILE),
    set: (option, snapshot) => [
      editKubelet(option, snapshot, KUBELET_FILE),
      RESTART,
      keepInInventory(
        {
          "cluster-dns": `kubelet_config_extra_args:\n  clusterDNS: ["${option.value}"]`,
          "cluster-domain": `dns_domain: ${option.value}`,
          "resolv-conf": `kube_resolv_conf: ${option.value}`,
        }[option.flag],
      ),
    ],
  },
  dns: {
    ...generic.dns,
    upstreams: [EDIT_COREFILE, keepInInventory("upstream_dns_servers:\n  - SERVER_ADDRESS")],
  },
  advertise: generic.advertise,
  disable: { serviceLb: null, traefik: null },
};
