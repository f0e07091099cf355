import { readConfigMap } from "../config/config-maps.ts";
import type { Tree } from "../document/tree.ts";
import { parseNested } from "../document/yaml.ts";
import { detach } from "../format.ts";
import { readEndpointSlice, readEndpoints } from "./endpoints.ts";
import { onlyKind, onlyName } from "./kubectl.ts";
import { readNamelessNode } from "./loose-fields.ts";
import { readNode } from "./nodes.ts";
import { readPod, readWorkload } from "./pods.ts";
import {
  readAdvertisement,
  readCalicoPool,
  readMetalLbPool,
  readOldMetalLbConfig,
} from "./pools.ts";
import type { Identity, Reader } from "./reader.ts";
import type { Kind } from "./resources.ts";
import { readService } from "./services.ts";

type ObjectReader = (tree: Tree, identity: Identity, reader: Reader) => void;

const READERS: Record<Kind, ObjectReader> = {
  Node: readNode,
  Service: readService,
  Endpoints: readEndpoints,
  EndpointSlice: readEndpointSlice,
  Pod: readPod,
  DaemonSet: (...object) => readWorkload("DaemonSet", ...object),
  Deployment: (...object) => readWorkload("Deployment", ...object),
  ConfigMap: (tree, { name }, reader) => readData(name, tree.get("data") ?? tree, reader),
  Lease: readLease,
  Event: readEvent,
  NetworkPolicy: (_, identity, { context, source }) =>
    context.emit({ kind: "network-policy", source, ...identity }),
  IPAddressPool: (tree, ...rest) => readMetalLbPool(tree.get("spec"), ...rest),
  AddressPool: (tree, ...rest) => readMetalLbPool(tree.get("spec"), ...rest),
  L2Advertisement: (...object) => readAdvertisement("layer2", ...object),
  BGPAdvertisement: (...object) => readAdvertisement("bgp", ...object),
  IPPool: readCalicoPool,
};

/** Fields that only one kind has, for objects that lost their `kind`. */
const SHAPES: readonly [string, Kind][] = [
  ["subsets", "Endpoints"],
  ["addressType", "EndpointSlice"],
  ["spec.clusterIP", "Service"],
  ["spec.externalTrafficPolicy", "Service"],
  ["spec.externalIPs", "Service"],
  ["status.loadBalancer.ingress", "Service"],
  ["status.nodeInfo", "Node"],
  ["spec.podCIDR", "Node"],
  ["spec.containers", "Pod"],
  ["status.desiredNumberScheduled", "DaemonSet"],
  ["spec.strategy", "Deployment"],
  ["spec.holderIdentity", "Lease"],
  ["involvedObject", "Event"],
];

/** Kinds that other API groups define too, such as Knative's Service and Calico's Node. */
const CORE_KINDS = new Set<Kind>(["Service", "Node", "Pod", "Endpoints"]);

export function kindByShape(tree: Tree): Kind | undefined {
  if (tree.at("spec.rules")) return undefined;
  return SHAPES.find(([path]) => tree.at(path))?.[1];
}

/** Reads one object, and gives its identity unless it has no name. */
export function readObject(kind: Kind, tree: Tree, reader: Reader): Identity | undefined {
  if (CORE_KINDS.has(kind) && tree.textOf("apiVersion")?.includes("/")) return undefined;

  const identity = identityOf(kind, tree, reader);
  if (identity) READERS[kind](tree, identity, reader);
  else if (kind === "Node") readNamelessNode(tree, reader);
  return identity;
}

function identityOf(kind: Kind, tree: Tree, reader: Reader): Identity | undefined {
  const metadata = tree.get("metadata");
  const field = metadata?.get("name");
  const name =
    field?.text ?? (onlyKind(reader.query) === kind ? onlyName(reader.query) : undefined);
  if (!name) return undefined;

  const namespace = metadata?.textOf("namespace") ?? reader.query?.namespace;
  const uid = kind === "Node" || kind === "Service" ? metadata?.textOf("uid") : undefined;
  return {
    line: (field ?? tree).line,
    // Nothing else repeats a slice's name.
    name: kind === "EndpointSlice" ? detach(name) : reader.intern(name),
    namespace: kind === "Node" ? undefined : reader.intern(namespace),
    uid: uid && detach(uid),
    partial: tree.cut,
  };
}

/** Reads the `data` of a ConfigMap. */
export function readData(name: string | undefined, data: Tree, reader: Reader): void {
  readConfigMap(name, data, reader.context);

  const file = data.get("config");
  const config = file?.text?.includes("address-pools:") && parseNested(file, reader.context);
  if (config) readOldMetalLbConfig(config, reader);
}

function readLease(tree: Tree, identity: Identity, reader: Reader): void {
  const field = tree.at("spec.holderIdentity");
  const holder = reader.intern(field?.text);
  const line = field?.line ?? identity.line;
  reader.context.emit({ kind: "lease", source: reader.source, ...identity, line, holder });
}

function readEvent(tree: Tree, _: Identity, reader: Reader): void {
  const message = tree.get("message") ?? tree.get("note");
  if (message?.text) reader.message(message.text, message.line);
}
