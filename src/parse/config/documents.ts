import type { Tree } from "../document/tree.ts";
import type { ParseContext } from "../format.ts";
import { readKubeKey, readKubespray } from "./installers.ts";
import { readKubeadmDocument } from "./kubeadm.ts";
import {
  readComponentExcerpt,
  readKubeletConfiguration,
  readProxyConfiguration,
} from "./kubernetes.ts";
import {
  readCalicoInstallation,
  readCniConfig,
  readDockerDaemon,
  readFelixConfiguration,
  readFlannelNetwork,
} from "./network.ts";
import { readRancherFile } from "./rancher.ts";

type DocumentReader = (tree: Tree, context: ParseContext) => void;

const BY_KIND = new Map<string, DocumentReader>([
  ["KubeProxyConfiguration", readProxyConfiguration],
  ["KubeletConfiguration", readKubeletConfiguration],
  ["ClusterConfiguration", readKubeadmDocument],
  ["InitConfiguration", readKubeadmDocument],
  ["JoinConfiguration", readKubeadmDocument],
  ["MasterConfiguration", readKubeadmDocument],
  ["Installation", readCalicoInstallation],
  ["FelixConfiguration", readFelixConfiguration],
]);

/** Files that have no `kind`, by a key that only they have. */
const FILES: readonly [readonly string[], DocumentReader][] = [
  [["cniVersion", "ipam"], readCniConfig],
  [["Network", "IPv6Network"], readFlannelNetwork],
  [["bip", "default-address-pools", "exec-opts", "log-driver"], readDockerDaemon],
];

/** Documents whose `kind` was left out of the paste. */
const EXCERPTS: readonly [readonly string[], DocumentReader][] = [
  [["podSubnet", "serviceSubnet", "localAPIEndpoint", "nodeRegistration"], readKubeadmDocument],
  [["calicoNetwork"], readCalicoInstallation],
];

/** Reads a YAML or JSON document that configures a component. False when it is not one. */
export function readConfigDocument(tree: Tree, context: ParseContext): boolean {
  const kind = tree.textOf("kind");
  const reader = kind ? readerOfKind(kind, tree) : readerByKeys(tree, context);
  if (reader) {
    reader(tree, context);
    return true;
  }
  if (kind) return false;

  return (
    readKubespray(tree, context) ||
    readRancherFile(tree, context) ||
    readComponentExcerpt(tree, context)
  );
}

function readerOfKind(kind: string, tree: Tree): DocumentReader | undefined {
  const isKubeKey = kind === "Cluster" && tree.textOf("apiVersion")?.startsWith("kubekey.");
  return isKubeKey ? readKubeKey : BY_KIND.get(kind);
}

function readerByKeys(tree: Tree, { source }: ParseContext): DocumentReader | undefined {
  if ((source.file ?? source.path).endsWith("docker/daemon.json")) return readDockerDaemon;

  const isHelmValues = tree.get("ipam") && !tree.get("type") && !tree.get("cniVersion");
  const file = FILES.find(([keys]) => keys.some((key) => tree.get(key)));
  if (file && !isHelmValues) return file[1];

  const excerpt = EXCERPTS.find(([keys]) => keys.some((key) => tree.find(key)));
  if (!excerpt || tree.get("data")) return undefined;
  tree.cut = true;
  return excerpt[1];
}
