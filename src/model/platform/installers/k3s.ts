import type { Snapshot } from "../../snapshot/snapshot.ts";
import { EDIT_COREFILE, generic } from "./generic.ts";
import type { Installer } from "./installer.ts";
import { rancherService, setOption } from "./rancher.ts";

const shared = rancherService("k3s");

function disable(value: string) {
  const option = { on: "every server", key: "disable", value, isItem: true } as const;
  return (snapshot: Snapshot) => setOption("k3s", option, snapshot);
}

export const k3s: Installer = {
  name: "k3s",
  title: "k3s",
  words: "k3s|k3d",
  signs: { version: /\+k3s/, node: /^k3s\.io\//, pod: /^svclb-/ },
  ranges: { pods: ["k3s", "cluster-cidr"], services: ["k3s", "service-cidr"] },
  ports: [],
  managed: false,
  defaults: { plugin: "flannel", ipvs: false },
  balancerPods: {},
  service: { server: "k3s", agent: "k3s-agent", either: "k3s*.service" },
  proxy: { ...shared.proxy, log: "journalctl -u k3s -u k3s-agent --no-pager" },
  kubelet: shared.kubelet,
  dns: {
    ...generic.dns,
    upstreams: [
      {
        text: "k3s rewrites the Corefile at each start. On every server, have it leave CoreDNS alone, which also stops it from upgrading CoreDNS.",
        command: "touch /var/lib/rancher/k3s/server/manifests/coredns.yaml.skip",
      },
      EDIT_COREFILE,
    ],
  },
  advertise: shared.advertise,
  disable: { serviceLb: disable("servicelb"), traefik: disable("traefik") },
};
