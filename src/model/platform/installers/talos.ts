import { APPLY_TALOS_MANIFESTS, setMachineConfig } from "../change.ts";
import { EDIT_COREFILE, generic } from "./generic.ts";
import type { Installer } from "./installer.ts";

const CONTROL_PLANE = "each control-plane node";

export const talos: Installer = {
  name: "talos",
  title: "Talos",
  words: "talos",
  signs: { version: /-talos$/, node: /^extensions\.talos\.dev\//, pod: null },
  ranges: null,
  ports: [],
  managed: false,
  defaults: { plugin: "flannel", ipvs: false },
  balancerPods: {},
  service: {
    text: "Restart the kubelet",
    command: "talosctl --nodes NODE_ADDRESS service kubelet restart",
  },
  proxy: {
    ...generic.proxy,
    show: "kubectl -n kube-system get daemonset kube-proxy -o yaml",
    set: ({ flag, value }) => {
      const field = flag === "proxy-mode" ? "mode" : `extraArgs.${flag}`;
      const patch = setMachineConfig(CONTROL_PLANE, `cluster.proxy.${field}`, `"${value}"`);
      return [patch, APPLY_TALOS_MANIFESTS];
    },
  },
  kubelet: {
    show: "talosctl --nodes NODE_ADDRESS read /etc/kubernetes/kubelet.yaml",
    set: ({ flag, value }) => {
      const set = (path: string, yaml: string) => [
        setMachineConfig("each node in turn", path, yaml),
      ];
      if (flag === "cluster-dns") return set("machine.kubelet.clusterDNS", `["${value}"]`);
      if (flag === "cluster-domain") return set("cluster.network.dnsDomain", value);
      return set("machine.network.nameservers", "[SERVER_ADDRESS]");
    },
  },
  dns: {
    ...generic.dns,
    upstreams: [
      EDIT_COREFILE,
      {
        text: "talosctl upgrade-k8s restores the Corefile, so name the same servers in machine.network.nameservers too.",
      },
    ],
  },
  advertise: (address) => [
    setMachineConfig("the server", "cluster.apiServer.extraArgs.advertise-address", address),
  ],
  disable: { serviceLb: null, traefik: null },
};
