import { rolloutRestart } from "../operation.ts";
import { generic } from "./generic.ts";
import type { Installer } from "./installer.ts";
import { managedBy } from "./managed.ts";

const shared = managedBy("GKE");

export const gke: Installer = {
  name: "gke",
  title: "GKE",
  words: "gke",
  signs: { version: /-gke/, node: /^cloud\.google\.com\/gke-/, pod: null },
  ranges: null,
  ports: [],
  managed: true,
  defaults: { plugin: null, ipvs: false },
  balancerPods: {},
  service: generic.service,
  proxy: {
    ...shared.proxy,
    runsAs: "static-pod",
  },
  kubelet: shared.kubelet,
  dns: {
    ...generic.dns,
    restart: rolloutRestart({ type: "Deployment", name: "kube-dns", namespace: "kube-system" }),
    upstreams: [
      {
        text: "Under upstreamNameservers, name servers that answer, and that do not send queries back to the cluster.",
        command: "kubectl -n kube-system edit configmap kube-dns",
      },
    ],
  },
  advertise: shared.advertise,
  disable: { serviceLb: null, traefik: null },
};
