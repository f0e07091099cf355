import { generic } from "./generic.ts";
import type { Installer } from "./installer.ts";
import { kubeadm } from "./kubeadm.ts";

export const kubekey: Installer = {
  name: "kubekey",
  title: "KubeKey",
  words: "kubekey",
  signs: { version: null, node: null, pod: null },
  ranges: { pods: ["kubekey", "pod-network-cidr"], services: ["kubekey", "service-cidr"] },
  ports: [],
  managed: false,
  defaults: { plugin: "calico", ipvs: true },
  balancerPods: { haproxy: "haproxy" },
  service: generic.service,
  proxy: kubeadm.proxy,
  kubelet: kubeadm.kubelet,
  dns: generic.dns,
  advertise: generic.advertise,
  disable: { serviceLb: null, traefik: null },
};
