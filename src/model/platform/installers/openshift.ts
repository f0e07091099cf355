import { rolloutRestart } from "../operation.ts";
import { askProvider, generic, showKubeletDns } from "./generic.ts";
import type { Installer } from "./installer.ts";

const EDIT_NETWORK = "kubectl edit network.operator.openshift.io cluster";

export const openshift: Installer = {
  name: "openshift",
  title: "OpenShift",
  words: "openshift",
  signs: { version: null, node: /^node\.openshift\.io\//, pod: null },
  ranges: null,
  ports: [],
  managed: false,
  defaults: { plugin: "ovn", ipvs: false },
  balancerPods: {},
  service: generic.service,
  proxy: {
    runsAs: {
      namespace: "openshift-kube-proxy",
      name: "openshift-kube-proxy",
      selector: "app=kube-proxy",
    },
    log: "kubectl -n openshift-kube-proxy logs -l app=kube-proxy --prefix --tail=200",
    show: "kubectl get network.operator.openshift.io cluster -o yaml",
    set: ({ flag, value }) => [
      {
        text: "Set this under spec.kubeProxyConfig. The operator restarts the pods one node at a time.",
        command: EDIT_NETWORK,
        snippet: `proxyArguments:\n  ${flag}: ${JSON.stringify([value])}`,
      },
    ],
  },
  kubelet: {
    show: showKubeletDns("/etc/kubernetes/kubelet.conf"),
    set: ({ field }) => [
      {
        text: "The Machine Config Operator writes the kubelet's file. Find the KubeletConfig or MachineConfig that overrides this, and correct it there. Nodes then reboot in turn.",
        command: "kubectl get kubeletconfigs,machineconfigs",
        snippet: field,
        disruptive: true,
      },
    ],
  },
  dns: {
    pods: "-n openshift-dns -l dns.operator.openshift.io/daemonset-dns=default",
    restart: rolloutRestart({ type: "DaemonSet", name: "dns-default", namespace: "openshift-dns" }),
    upstreams: [
      {
        text: "Under spec.upstreamResolvers, name servers that answer, and that do not send queries back to the cluster.",
        command: "kubectl edit dns.operator.openshift.io default",
      },
    ],
  },
  advertise: (address) => askProvider("OpenShift", `have the apiserver advertise ${address}`),
  disable: { serviceLb: null, traefik: null },
};
