import { type Change, nested, RESTART } from "../change.ts";
import { EDIT_COREFILE, generic } from "./generic.ts";
import type { Installer } from "./installer.ts";

function setClusterConfig(path: string, value: string): Change {
  return [
    {
      text: "On every controller, set this in k0s's configuration, usually /etc/k0s/k0s.yaml.",
      snippet: nested(`spec.${path}`, JSON.stringify(value)),
    },
    {
      text: "Restart k0s on each controller in turn.",
      command: "systemctl restart k0scontroller",
      disruptive: true,
    },
  ];
}

export const k0s: Installer = {
  name: "k0s",
  title: "k0s",
  words: "k0s",
  signs: { version: /\+k0s/, node: /^node\.k0sproject\.io\//, pod: null },
  ranges: null,
  ports: [],
  managed: false,
  defaults: { plugin: "kube-router", ipvs: false },
  balancerPods: {},
  service: { server: "k0scontroller", agent: "k0sworker", either: "k0s*.service" },
  proxy: {
    ...generic.proxy,
    set: ({ flag, value }) => {
      const field = flag === "proxy-mode" ? "mode" : `extraArgs.${flag}`;
      return [...setClusterConfig(`network.kubeProxy.${field}`, value), RESTART];
    },
  },
  kubelet: {
    show: "pgrep -a kubelet",
    set: ({ flag, value }) => [
      {
        text: "On each node, add this to the command line of k0s's service.",
        snippet: `--kubelet-extra-args=--${flag}=${value}`,
      },
      RESTART,
    ],
  },
  dns: {
    ...generic.dns,
    upstreams: [
      {
        text: "k0s rewrites the Corefile. To keep an edit, run the controllers with --disable-components=coredns and deploy CoreDNS yourself.",
      },
      EDIT_COREFILE,
    ],
  },
  advertise: (address) => setClusterConfig("api.address", address),
  disable: { serviceLb: null, traefik: null },
};
