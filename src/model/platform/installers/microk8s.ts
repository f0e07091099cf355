import { type Change, RESTART } from "../change.ts";
import { generic } from "./generic.ts";
import type { Installer } from "./installer.ts";

const ARGS = "/var/snap/microk8s/current/args";

function setFlag(component: string, flag: string, value: string, on = "every node"): Change {
  const text = `On ${on}, set this in ${ARGS}/${component}.`;
  return [{ text, snippet: `--${flag}=${value}` }, RESTART];
}

export const microk8s: Installer = {
  name: "microk8s",
  title: "MicroK8s",
  words: "microk8s",
  signs: { version: null, node: /^microk8s\.io\//, pod: null },
  ranges: null,
  ports: [],
  managed: false,
  defaults: { plugin: "calico", ipvs: false },
  balancerPods: {},
  service: {
    text: "Restart MicroK8s's kubelite",
    command: "snap restart microk8s.daemon-kubelite",
    disruptive: true,
  },
  proxy: {
    runsAs: null,
    log: "journalctl -u snap.microk8s.daemon-kubelite --no-pager",
    show: `cat ${ARGS}/kube-proxy`,
    set: ({ flag, value }) => setFlag("kube-proxy", flag, value),
  },
  kubelet: {
    show: `cat ${ARGS}/kubelet`,
    set: ({ flag, value }) => setFlag("kubelet", flag, value),
  },
  dns: generic.dns,
  advertise: (address) => setFlag("kube-apiserver", "advertise-address", address, "the server"),
  disable: { serviceLb: null, traefik: null },
};
