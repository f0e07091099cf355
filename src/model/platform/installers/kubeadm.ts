import { RESTART } from "../change.ts";
import { editKubelet, editProxyConfigMap, generic } from "./generic.ts";
import type { Installer } from "./installer.ts";

export const kubeadm: Installer = {
  name: "kubeadm",
  title: "kubeadm",
  words: "kubeadm",
  signs: { version: null, node: null, pod: null },
  ranges: { pods: ["kubeadm", "pod-network-cidr"], services: ["kubeadm", "service-cidr"] },
  ports: [],
  managed: false,
  defaults: { plugin: null, ipvs: false },
  balancerPods: {},
  service: generic.service,
  proxy: {
    ...generic.proxy,
    set: (option, snapshot) => [editProxyConfigMap(option, snapshot), RESTART],
  },
  kubelet: {
    ...generic.kubelet,
    set: (option, snapshot) => [
      editKubelet(option, snapshot, "/var/lib/kubelet/config.yaml"),
      RESTART,
      {
        text: "Set the same in the ConfigMap from which kubeadm writes that file at an upgrade.",
        command: "kubectl -n kube-system edit configmap kubelet-config",
        snippet: option.field,
      },
    ],
  },
  dns: generic.dns,
  advertise: generic.advertise,
  disable: { serviceLb: null, traefik: null },
};
