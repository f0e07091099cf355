import { chainHash, shuffled } from "./random.ts";

export const PROXY_MODES = ["iptables", "ipvs", "nftables"] as const;
export type ProxyMode = (typeof PROXY_MODES)[number];

export interface Shape {
  readonly mode: ProxyMode;
  readonly services: number;
  /** Nodes whose files are in the bundle. The cluster has as many more as its pods need. */
  readonly nodes: number;
  /** Each Service has a namespace of its own, and all have one name and one selector. */
  readonly namesakes?: boolean;
  /** Plants no fault. */
  readonly healthy?: boolean;
}

export interface Node {
  readonly name: string;
  readonly ip: string;
  /** The first three octets of its pods' /24. */
  readonly podNet: string;
  readonly pods: Pod[];
  /** Planted: its kube-proxy has missed a rollout of every second Service. */
  readonly isStale: boolean;
  /** Planted: net.ipv4.ip_forward is 0. */
  readonly dropsForwarded: boolean;
}

export interface Backend {
  readonly ip: string;
  readonly hash: string;
}

export interface Pod extends Backend {
  readonly name: string;
  readonly node: Node;
  readonly service: Service;
}

export interface Service {
  readonly namespace: string;
  readonly name: string;
  readonly hash: string;
  readonly clusterIp: string;
  readonly nodePort?: number;
  readonly pods: Pod[];
  /** A pod that its last rollout deleted. */
  readonly deleted?: Backend;
}

export interface Cluster {
  readonly mode: ProxyMode;
  readonly nodes: readonly Node[];
  readonly captured: readonly Node[];
  readonly services: readonly Service[];
}

export const POD_RANGE = "10.128.0.0/12";
export const SERVICE_RANGE = "10.96.0.0/16";

const ENDPOINTS_PER_SERVICE = 5;
const MOST_PODS_PER_NODE = 200;
const SERVICES_PER_NODE_PORT = 50;
const APPS = ["api", "cache", "ledger", "profile", "search", "web"];

export function buildCluster(shape: Shape): Cluster {
  const podCount = shape.services * ENDPOINTS_PER_SERVICE;
  const nodeCount = Math.max(shape.nodes, Math.ceil(podCount / MOST_PODS_PER_NODE));
  const nodes = Array.from({ length: nodeCount }, (_, index) => buildNode(index, shape));

  const offsets = Array.from({ length: shape.services * 2 }, (_, index) => index + 20);
  const services = shuffled(offsets, "cluster IPs")
    .slice(0, shape.services)
    .map((offset, index) => buildService(index, offset, nodes))
    .map((each) => (shape.namesakes ? { ...each, namespace: each.name, name: "web" } : each));

  // Planted: the last Service selects no pod.
  const backed = shape.healthy ? services : services.slice(0, -1);
  for (const [index, service] of backed.entries()) schedule(service, index, nodes);

  return { mode: shape.mode, nodes, captured: nodes.slice(0, shape.nodes), services };
}

/** What the node's kernel sends the Service's connections to. */
export function backendsOn(node: Node, service: Service): readonly Backend[] {
  const isBehind = node.isStale && service.deleted && service.pods.length > 0;
  return isBehind ? [service.deleted, ...service.pods.slice(1)] : service.pods;
}

/** Each rule that must fire, with the node that it must name. No other rule may. */
export function plantedFaults({ captured, services }: Cluster): { rule: string; node?: string }[] {
  return [
    ...captured
      .filter((node) => node.isStale)
      .map((node) => ({ rule: "proxy-stale-backends", node: node.name })),
    ...captured
      .filter((node) => node.dropsForwarded)
      .map((node) => ({ rule: "ip-forward-off", node: node.name })),
    ...services
      .filter((service) => service.pods.length === 0)
      .map(() => ({ rule: "service-no-endpoints" })),
  ];
}

function buildNode(index: number, { nodes, healthy }: Shape): Node {
  return {
    name: `node-${String(index + 1).padStart(3, "0")}`,
    ip: `192.168.${Math.floor(index / 200)}.${10 + (index % 200)}`,
    podNet: `10.${128 + (index >> 8)}.${index & 255}`,
    pods: [],
    isStale: !healthy && index === nodes - 1,
    dropsForwarded: !healthy && index === nodes - 2,
  };
}

function buildService(index: number, offset: number, nodes: readonly Node[]): Service {
  const name = `${APPS[index % APPS.length]}-${index}`;
  const deletedIp = `${nodeAt(nodes, index).podNet}.${210 + (Math.floor(index / nodes.length) % 40)}`;
  return {
    namespace: `tenant-${String(index % 40).padStart(2, "0")}`,
    name,
    hash: chainHash(name),
    clusterIp: `10.96.${offset >> 8}.${offset & 255}`,
    nodePort:
      index % SERVICES_PER_NODE_PORT === 1
        ? 30000 + (index - 1) / SERVICES_PER_NODE_PORT
        : undefined,
    pods: [],
    deleted: index % 2 === 0 ? { ip: deletedIp, hash: chainHash(name + deletedIp) } : undefined,
  };
}

function schedule(service: Service, index: number, nodes: readonly Node[]): void {
  for (let replica = 0; replica < ENDPOINTS_PER_SERVICE; replica++) {
    const node = nodeAt(nodes, index * ENDPOINTS_PER_SERVICE + replica);
    const ip = `${node.podNet}.${node.pods.length + 2}`;
    const name = `${service.name}-${replica}`;
    const pod = { name, ip, hash: chainHash(service.name + ip), node, service };
    node.pods.push(pod);
    service.pods.push(pod);
  }
}

function nodeAt(nodes: readonly Node[], turn: number): Node {
  const node = nodes[turn % nodes.length];
  if (!node) throw new Error("A cluster needs at least one node.");
  return node;
}
