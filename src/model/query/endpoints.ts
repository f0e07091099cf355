import { isDefined } from "../../base/collections.ts";
import type { Ip } from "../../net/ip.ts";
import type { Endpoint, Service, ServicePort } from "../facts/kube.ts";
import type { Located } from "../facts/source.ts";
import type { Host, Snapshot } from "../snapshot/snapshot.ts";
import { apparentPods, type Selecting, selectedPods } from "./selectors.ts";

export function readyEndpoints(snapshot: Snapshot, service: Service): Endpoint[] {
  return snapshot.endpointsOf(service)?.endpoints.filter((endpoint) => endpoint.ready) ?? [];
}

/** Whether an endpoint serves this port of its Service. Tables show no port names. */
/** Ready or not. */
export function apiserverEndpoints(snapshot: Snapshot): readonly Endpoint[] {
  return snapshot.endpointsOf({ namespace: "default", name: "kubernetes" })?.endpoints ?? [];
}

export function servesPort(endpoint: Endpoint, port: ServicePort): boolean {
  return endpoint.ports.some(({ name, protocol }) => {
    const sameName = !name || !port.name || name === port.name;
    return sameName && (protocol === undefined || protocol === port.protocol);
  });
}

/** The node of the pod at this address, and the line that says so. */
export interface Placed extends Located {
  readonly ip?: Ip;
  readonly host: Host;
}

export function placeAddress(snapshot: Snapshot, ip: Ip): Placed | undefined {
  const pods = snapshot.podsAt(ip);
  const node = (pods.find((pod) => pod.ready !== false) ?? pods[0])?.node;
  const host = node && snapshot.host(node.value);
  return host && { source: node.source, line: node.line, ip, host };
}

export function placeEndpoint(snapshot: Snapshot, endpoint: Endpoint): Placed | undefined {
  const { source, line, ip, node } = endpoint;
  const host = node === undefined ? undefined : snapshot.host(node);
  return host ? { source, line, ip, host } : placeAddress(snapshot, ip);
}

/** Where a Service's ready pods run. `whole` when no other node has one. */
export function placement(
  snapshot: Snapshot,
  service: Selecting,
): { pods: Placed[]; whole: boolean; byNames?: boolean } {
  const listed = snapshot.endpointsOf(service);
  if (listed) {
    const ready = listed.endpoints.filter((endpoint) => endpoint.ready);
    const pods = ready.map((endpoint) => placeEndpoint(snapshot, endpoint)).filter(isDefined);
    return { pods, whole: listed.whole && pods.length === ready.length };
  }

  const selected = selectedPods(snapshot, service);
  const apparent = selected.length === 0 ? apparentPods(snapshot, service) : undefined;
  const ready = (apparent?.pods ?? selected).filter((pod) => pod.ready);
  const pods = ready.flatMap(({ node, ips }): Placed[] => {
    const host = node && snapshot.host(node.value);
    return host ? [{ source: node.source, line: node.line, ip: ips?.[0]?.value, host }] : [];
  });
  const allListed = snapshot.listing("pods", { namespace: service.namespace }) !== undefined;
  const whole = (apparent?.whole ?? allListed) && pods.length === ready.length;
  return { pods, whole, byNames: apparent !== undefined };
}
