import { groupBy, isDefined, uniqueBy } from "../../base/collections.ts";
import { type Pod, qualifiedName } from "../../model/facts/kube.ts";
import { nodeAddresses } from "../../model/query/addresses.ts";
import { readyEndpoints } from "../../model/query/endpoints.ts";
import { hasOwnNetwork } from "../../model/query/pods.ts";
import type { Host, Snapshot } from "../../model/snapshot/snapshot.ts";
import { type Family, familyOf, formatIp, type Ip } from "../../net/ip.ts";
import { formatIpPort } from "../../net/port.ts";
import { cardAddresses, isCaptured } from "../devices.ts";
import { KUBELET_PORT } from "../services.ts";

import type { Check } from "../types.ts";

/** A path that is worth tracing. */
export interface Planned extends Omit<Check, "status" | "outcome" | "reason" | "trace"> {
  /** Its Service lets only some clients in, and this client may not be one. */
  readonly restricted?: boolean;
}

/** The nodes whose paths ought to work, and the pods that stand for the others there. */
export interface Origins {
  readonly snapshot: Snapshot;
  readonly nodes: readonly Host[];
  readonly pods: ReadonlyMap<Host, Pod>;
}

/** Up to this many nodes, every pair is traced. */
export const SMALL_CLUSTER = 5;
const MOST_APISERVERS = 3;

export function originsOf(snapshot: Snapshot): Origins {
  const nodes = snapshot.hosts
    .filter((host) => host.isNode && isCaptured(host) && host.node?.ready?.value !== false)
    .sort((a, b) => (a.name < b.name ? -1 : 1));

  const byNode = groupBy(nodes.length > 0 ? snapshot.facts("pod") : [], (pod) => pod.node?.value);
  const pods = new Map<Host, Pod>();
  for (const node of nodes) {
    const pod = chooseClient(snapshot, byNode.get(node.name) ?? []);
    if (pod) pods.set(node, pod);
  }
  return { snapshot, nodes, pods };
}

/** A running pod, by preference one that says which port it serves. */
function chooseClient(snapshot: Snapshot, pods: readonly Pod[]): Pod | undefined {
  const isUsable = (pod: Pod): boolean => {
    const isRunning = pod.ready !== false && pod.status?.value === "Running";
    return isRunning && Boolean(pod.ips?.length) && hasOwnNetwork(snapshot, pod);
  };
  return pods.find((pod) => declaredPort(pod) && isUsable(pod)) ?? pods.find(isUsable);
}

function declaredPort(pod: Pod): { protocol: string; port: number } | undefined {
  return pod.ports?.find((port) => port.protocol === "tcp");
}

/** In a large cluster each node is paired only with the next, so that all still send and receive. */
function pairs<T>(items: readonly T[]): { from: T; to: T; represents: number }[] {
  const count = items.length;
  const small = count <= SMALL_CLUSTER;
  const offsets = small ? items.slice(1).map((_, index) => index + 1) : [1];
  return items.flatMap((from, position) =>
    offsets.flatMap((offset) => {
      const to = items[(position + offset) % count];
      return to === undefined ? [] : [{ from, to, represents: small ? 1 : count - 1 }];
    }),
  );
}

export function familySuffix(family: Family): string {
  return family === 6 ? " ipv6" : "";
}

/** One address of each family at which other nodes call this one. */
export function internalAddresses(snapshot: Snapshot, host: Host): Ip[] {
  const registered = (host.node?.internalIps ?? nodeAddresses(snapshot, host)).map(
    ({ value }) => value,
  );
  const onCards = registered.filter((ip) => cardAddresses(host).some((card) => card.ip === ip));
  return uniqueBy([...onCards, ...registered], familyOf);
}

export function planApiserver({ snapshot, nodes }: Origins): Planned[] {
  const api = snapshot.service("default", "kubernetes");
  const servers = (api ? readyEndpoints(snapshot, api) : [])
    .map(({ ip, ports: [port] }) => port && { ip, port: port.port })
    .filter(isDefined)
    .slice(0, MOST_APISERVERS);

  return nodes.flatMap((node) =>
    servers.map((server): Planned => {
      const to = formatIpPort(server);
      return {
        class: "node-to-apiserver",
        key: `node-to-apiserver ${node.name} ${to}`,
        description: `${node.name} to the apiserver at ${to}`,
        fromNode: node.name,
        toNode: snapshot.host(formatIp(server.ip))?.name,
        represents: 1,
        request: { from: `node:${node.name}`, proto: "tcp", to },
      };
    }),
  );
}

export function planNodeToNode({ snapshot, nodes }: Origins): Planned[] {
  return pairs(nodes).flatMap(({ from, to, represents }) => {
    const families = internalAddresses(snapshot, from).map(familyOf);
    const shared = internalAddresses(snapshot, to).filter((ip) => families.includes(familyOf(ip)));
    return shared.slice(0, 1).map((ip) => ({
      class: "node-to-node",
      key: `node-to-node ${from.name} ${to.name}`,
      description: `${from.name} to the kubelet of ${to.name}`,
      fromNode: from.name,
      toNode: to.name,
      represents,
      // Only the control plane has to reach a kubelet, so hardened workers turn each other away.
      restricted: !from.node?.controlPlane,
      request: {
        from: `node:${from.name}`,
        proto: "tcp",
        to: formatIpPort({ ip, port: KUBELET_PORT }),
      },
    }));
  });
}

export function podOrigin(pod: Pod, family: Family): string | undefined {
  const hasAddress = pod.ips?.some(({ value }) => familyOf(value) === family);
  return hasAddress ? `pod:${qualifiedName(pod)}` : undefined;
}

export function planPodToPod({ pods }: Origins): Planned[] {
  return pairs([...pods]).flatMap(
    ({ from: [fromNode, client], to: [toNode, server], represents }) =>
      (server.ips ?? []).flatMap(({ value: ip }): Planned[] => {
        const from = podOrigin(client, familyOf(ip));
        if (!from) return [];
        const port = declaredPort(server)?.port;
        const target = port
          ? { proto: "tcp", to: formatIpPort({ ip, port }) }
          : { proto: "icmp", to: formatIp(ip) };
        return [
          {
            class: "pod-to-pod",
            key: `pod-to-pod ${fromNode.name} ${toNode.name}${familySuffix(familyOf(ip))}`,
            description: `a pod on ${fromNode.name} to a pod on ${toNode.name}`,
            fromNode: fromNode.name,
            toNode: toNode.name,
            represents,
            request: { from, ...target },
          },
        ];
      }),
  );
}
