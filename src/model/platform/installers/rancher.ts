import type { Config } from "../../facts/config.ts";
import { settingsOf } from "../../query/settings.ts";
import type { Snapshot } from "../../snapshot/snapshot.ts";
import { type Change, RESTART } from "../change.ts";
import { generic, showKubeletDns } from "./generic.ts";
import type { ComponentSettings } from "./installer.ts";

// What k3s and RKE2 share: one service, set by config.yaml and the drop-ins beside it.

type Name = "k3s" | "rke2";

const RANCHER_FILE = "50-rancher.yaml";

interface Option {
  readonly on: "every server" | "every node" | "the server";
  readonly key: string;
  readonly value: string;
  /** The key holds a list, of which the value is one item. */
  readonly isItem?: boolean;
}

function dropInName({ source }: Config): string | undefined {
  const path = source.file ?? source.path;
  return /(?:config\.yaml\.d\/|\b(?=50-rancher))([^/]+\.ya?ml)/.exec(path)?.[1];
}

/** The command line outranks the drop-ins, a later drop-in an earlier one, and each config.yaml. */
export function setOption(name: Name, option: Option, snapshot: Snapshot): Change {
  const { on, key, value, isItem } = option;
  const configs = snapshot.configs(name);
  const setting = configs.filter(({ settings }) => settings.has(key));
  // A Node's annotation lists the files' keys as flags too, so it does not tell where they stand.
  if (setting.some(({ form, node }) => form === "flags" && node === undefined)) {
    const text = `On ${on}, put this on the command line of ${name}'s service, which outranks its files, and run systemctl daemon-reload.`;
    return [{ text, snippet: `--${key}=${value}` }, RESTART];
  }

  const item = /^\w+$/.test(value) ? value : JSON.stringify(value);
  const snippet = isItem ? `${key}:\n  - ${item}` : `${key}: ${value}`;
  const keep = isItem ? " Keep the list's other items." : "";
  const inFile = (place: string): Change => {
    return [{ text: `On ${on}, set this in ${place}.${keep}`, snippet }, RESTART];
  };
  const main = `/etc/rancher/${name}/config.yaml`;
  const dropIns = setting.flatMap((config) => dropInName(config) ?? []);
  const last = dropIns.sort().at(-1);
  if (last && last > RANCHER_FILE)
    return inFile(`${main}.d/${last}, which outranks the other files`);

  if (isProvisionedByRancher(configs, snapshot)) {
    // What is set in Rancher holds for many machines.
    if (on === "the server") return inFile(`a new file ${main}.d/90-local.yaml`);
    const text = `Set this in Rancher, under spec.rkeConfig.machineGlobalConfig of the cluster's YAML.${keep} Rancher rewrites ${RANCHER_FILE} from it, and restarts the nodes in turn.`;
    return [{ text, snippet, disruptive: true }];
  }
  if (last) return inFile(`${main}.d/${last}, which outranks the other files`);
  if (configs.some(({ form }) => form === "file")) return inFile(main);
  return inFile(
    `${main}, unless a file in config.yaml.d or the service's command line has that key`,
  );
}

function isProvisionedByRancher(configs: readonly Config[], snapshot: Snapshot): boolean {
  return (
    configs.some((config) => dropInName(config) === RANCHER_FILE) ||
    snapshot.facts("node").some(({ labels }) => labels?.has("rke.cattle.io/machine"))
  );
}

export function rancherService(name: Name): ComponentSettings {
  const setArgument = (key: string, value: string, snapshot: Snapshot): Change => {
    return setOption(name, { on: "every node", key, value, isItem: true }, snapshot);
  };

  return {
    proxy: {
      ...generic.proxy,
      runsAs: null,
      show: `kubectl get nodes -o yaml | grep -A3 ${name}.io/node-args`,
      set: ({ flag, value }, snapshot) =>
        setArgument("kube-proxy-arg", `${flag}=${value}`, snapshot),
    },
    kubelet: {
      show: showKubeletDns(`-r /var/lib/rancher/${name}/agent/etc/kubelet.conf.d`),
      set: ({ flag, value }, snapshot) => {
        const isArgument = settingsOf(snapshot, name, "kubelet-arg").some((item) => {
          return item.value.includes(`${flag}=`);
        });
        if (isArgument) return setArgument("kubelet-arg", `${flag}=${value}`, snapshot);
        // An agent has no cluster-dns or cluster-domain option: it learns both from its server.
        const on = flag === "resolv-conf" ? "every node" : "every server";
        return setOption(name, { on, key: flag, value }, snapshot);
      },
    },
    advertise: (value, snapshot) => {
      const set = (key: string) => setOption(name, { on: "the server", key, value }, snapshot);
      return [...set("node-ip").filter((step) => step !== RESTART), ...set("advertise-address")];
    },
  };
}
