import { valuesIn } from "../../query/settings.ts";
import type { Snapshot } from "../../snapshot/snapshot.ts";
import { type Change, nested, RESTART, type Step } from "../change.ts";
import { rolloutRestart } from "../operation.ts";
import type { Administration, KubeletOption, ProxyOption } from "./installer.ts";

export const PROXY_DAEMONSET = {
  namespace: "kube-system",
  name: "kube-proxy",
  selector: "k8s-app=kube-proxy",
};

const KUBELET_FILE = "/var/lib/kubelet/config.yaml";

export const EDIT_COREFILE: Step = {
  text: "In the Corefile's forward line, name servers that answer, and that do not send queries back to the cluster.",
  command: "kubectl -n kube-system edit configmap coredns",
};

export function proxyPodLog(selector: string): string {
  return `kubectl -n kube-system logs -l ${selector} --prefix --tail=200`;
}

export function showKubeletDns(file: string): string {
  return `grep -A1 -E 'clusterDNS|resolvConf' ${file}; pgrep -a kubelet`;
}

/** Edits a ConfigMap's KubeProxyConfiguration, unless kube-proxy does not read one. */
export function editProxyConfigMap(
  { flag, value, field }: ProxyOption,
  snapshot: Snapshot,
  { name, key } = { name: "kube-proxy", key: "config.conf" },
): Step {
  if (!field || runsOnFlags(snapshot)) {
    return { text: "Set this on kube-proxy's command line.", snippet: `--${flag}=${value}` };
  }
  return {
    text: `Set this under the key ${key} of kube-proxy's ConfigMap.`,
    command: `kubectl -n kube-system edit configmap ${name}`,
    snippet: nested(field.path, field.yaml),
  };
}

function runsOnFlags(snapshot: Snapshot): boolean {
  const own = snapshot.configs("kube-proxy").filter(({ via, form }) => !via && form !== "running");
  const onlyFlags = own.every(({ form, settings }) => form === "flags" && !settings.has("config"));
  return own.length > 0 && onlyFlags;
}

/** Edits the flag if one sets it now, else the file that the kubelet is seen to read, else `usual`. */
export function editKubelet(option: KubeletOption, snapshot: Snapshot, usual: string): Step {
  const configs = snapshot.configs("kubelet");
  const byFlag = configs.find(
    ({ form, settings }) => form === "flags" && settings.has(option.flag),
  );
  if (byFlag) {
    return {
      text: `On each node, change the kubelet's flag in ${byFlag.source.file ?? "its unit"}. A flag overrides the configuration file.`,
      snippet: `--${option.flag}=${option.value}`,
    };
  }
  const [named] = configs.flatMap((config) => valuesIn(config, "config"));
  const shown = configs.find(({ form, via, source }) => {
    return form === "file" && !via && source.file?.startsWith("/");
  });
  const file = named?.value ?? shown?.source.file ?? usual;
  return { text: `On each node, set this in ${file}.`, snippet: option.field };
}

/** For an installer whose provider owns the setting. */
export function askProvider(provider: string, what: string): Change {
  return [{ text: `${provider} manages this and undoes an edit. Ask its support to ${what}.` }];
}

const UNKNOWN =
  "The input does not show what installed the cluster. If that tool writes these settings, change them there too, or it will undo this.";

/** For a cluster whose installer is unknown, and what most installers have in common. */
export const generic: Administration = {
  title: "the installer",
  managed: false,
  defaults: { plugin: null, ipvs: false },
  service: {
    text: "Restart the kubelet",
    command: "systemctl daemon-reload && systemctl restart kubelet",
  },
  balancerPods: {},
  proxy: {
    runsAs: PROXY_DAEMONSET,
    log: proxyPodLog(PROXY_DAEMONSET.selector),
    show: "kubectl -n kube-system get configmap kube-proxy -o yaml",
    set: (option, snapshot) => [editProxyConfigMap(option, snapshot), RESTART, { text: UNKNOWN }],
  },
  kubelet: {
    show: showKubeletDns(KUBELET_FILE),
    set: (option, snapshot) => [
      editKubelet(option, snapshot, `the file of the kubelet's --config, usually ${KUBELET_FILE}`),
      RESTART,
      { text: UNKNOWN },
    ],
  },
  dns: {
    pods: "-n kube-system -l k8s-app=kube-dns",
    restart: rolloutRestart({ type: "Deployment", name: "coredns", namespace: "kube-system" }),
    upstreams: [EDIT_COREFILE],
  },
  advertise: (address) => [
    {
      text: "Give the apiserver the server's address on the nodes' shared network. As a static pod, it has its flags in /etc/kubernetes/manifests/kube-apiserver.yaml, and restarts when that changes.",
      snippet: `- --advertise-address=${address}`,
      disruptive: true,
    },
    {
      text: "Its certificate, and the server address in the kube-proxy and cluster-info ConfigMaps, must name that address too.",
    },
  ],
  disable: { serviceLb: null, traefik: null },
};
