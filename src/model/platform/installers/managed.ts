import { askProvider, generic } from "./generic.ts";
import type { ComponentSettings } from "./installer.ts";

/** What clusters have in common whose control plane and add-ons a cloud runs. */
export function managedBy(title: string): ComponentSettings {
  return {
    proxy: {
      ...generic.proxy,
      log: "kubectl -n kube-system logs -l component=kube-proxy --prefix --tail=200",
      show: "kubectl -n kube-system get pods -l component=kube-proxy -o yaml",
      set: ({ flag, value }) => askProvider(title, `run kube-proxy with --${flag}=${value}`),
    },
    kubelet: {
      show: "pgrep -a kubelet",
      set: ({ field }) => [
        {
          text: "Correct whatever overrides this in the node pool's configuration or start-up script, and replace the nodes in turn. An edit on a node is lost with that node.",
          snippet: field,
          disruptive: true,
        },
      ],
    },
    advertise: (address) => askProvider(title, `have the apiserver advertise ${address}`),
  };
}
