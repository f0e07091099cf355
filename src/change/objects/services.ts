import { qualifiedName, type Service, type ServicePort } from "../../model/facts/kube.ts";
import { type Stated, stated } from "../../model/facts/source.ts";
import { servicesAt, servicesOnNodePort } from "../../model/query/services.ts";
import { derived, type Snapshot } from "../../model/snapshot/snapshot.ts";
import { compareIps, type Family, familyOf, formatIp, type Ip } from "../../net/ip.ts";
import type { Simulation } from "../simulation.ts";
import { sameValue } from "../values.ts";

// What the apiserver does with a Service: it checks it, and fills in addresses and node ports.

/** Above the band that is kept for node ports that people choose. */
const FIRST_FREE_NODE_PORT = 30_086;
/** Past the usual address of the DNS Service. */
const FIRST_FREE_OFFSET = 11;

/** Handed out to Services that the Snapshot does not hold yet. */
const handedOut = derived((_: Simulation) => new Set<Ip | string>());

const lowestAddresses = derived((snapshot: Snapshot) => {
  const ips = snapshot.facts("service").flatMap(({ clusterIps = [] }) => clusterIps);
  const highestFirst = ips.map(({ value }) => value).sort((a, b) => compareIps(b, a));
  return new Map(highestFirst.map((ip) => [familyOf(ip), ip]));
});

/** The Service as it would be stored. Undefined if it is refused. */
export function admitService(
  simulation: Simulation,
  asked: Service,
  live: Service | undefined,
): Service | undefined {
  if (isRefused(simulation, asked, live)) return undefined;

  const type = asked.type?.value;
  const isBalancer = type === "LoadBalancer";
  const wasBalancer = live?.type?.value === "LoadBalancer";
  if (isBalancer && !wasBalancer && !asked.ingress?.length && !asked.isManifest) {
    const text = `The address that the load balancer gives ${qualifiedName(asked)} is not known.`;
    simulation.cannotModel(asked.type ?? asked, text);
  }
  const keepsStatus = isBalancer && wasBalancer;
  const isLocal = asked.externalTrafficPolicy?.value === "Local";
  return {
    ...asked,
    clusterIps: asked.clusterIps ?? clusterIpsOf(simulation, asked, live),
    families: asked.families ?? live?.families,
    ports: asked.ports?.map((port) => withNodePort(simulation, port, asked, live)),
    ingress: keepsStatus ? live.ingress : asked.ingress,
    pending: keepsStatus ? live.pending : undefined,
    healthCheckNodePort:
      asked.healthCheckNodePort ?? (keepsStatus && isLocal ? live.healthCheckNodePort : undefined),
  };
}

function isRefused(simulation: Simulation, asked: Service, live: Service | undefined): boolean {
  const { snapshot } = simulation;
  const refuse = (at: Stated<unknown> | ServicePort | Service, why: string): true => {
    simulation.refuse(at, `The apiserver would refuse Service ${qualifiedName(asked)}: ${why}.`);
    return true;
  };
  const isOther = (other: Service) => qualifiedName(other) !== qualifiedName(asked);

  for (const port of asked.ports ?? []) {
    const isHeld = live?.ports?.some(({ nodePort }) => nodePort === port.nodePort);
    const holders = port.nodePort && !isHeld ? servicesOnNodePort(snapshot, port.nodePort) : [];
    const holder = holders.find(isOther);
    if (holder)
      return refuse(port, `node port ${port.nodePort} is taken by ${qualifiedName(holder)}`);
  }

  const [wanted] = asked.clusterIps ?? [];
  const isAlias = [asked, live].some((each) => each?.type?.value === "ExternalName");
  if (asked.clusterIps && live?.clusterIps && !live.isManifest && !isAlias) {
    if (sameValue(live.clusterIps[0], wanted)) return false;
    return refuse(wanted ?? asked, "its cluster IP cannot be changed. Delete it first");
  }
  const holder = wanted && servicesAt(snapshot, wanted.value).find(isOther);
  if (!wanted || !holder?.clusterIps?.some(({ value }) => value === wanted.value)) return false;
  return refuse(wanted, `${formatIp(wanted.value)} is taken by ${qualifiedName(holder)}`);
}

function clusterIpsOf(
  simulation: Simulation,
  asked: Service,
  live: Service | undefined,
): Service["clusterIps"] {
  if (live && live.type?.value !== "ExternalName") return live.clusterIps;

  const { snapshot } = simulation;
  const lowest = lowestAddresses(snapshot);
  const families: Family[] = asked.families?.value ?? [lowest.has(4) ? 4 : 6];
  const ips = families.flatMap((family) => {
    let ip = lowest.get(family);
    if (ip === undefined) return [];
    ip = plus(ip, FIRST_FREE_OFFSET);
    while (servicesAt(snapshot, ip).length > 0 || handedOut(simulation).has(ip)) ip = plus(ip, 1);
    handedOut(simulation).add(ip);
    simulation.assume(
      `Service ${qualifiedName(asked)} gets a free cluster IP, here ${formatIp(ip)}.`,
    );
    return [stated(asked, ip)];
  });
  return ips.length > 0 ? ips : undefined;
}

function plus(ip: Ip, amount: number): Ip {
  return typeof ip === "number" ? ip + amount : ip + BigInt(amount);
}

function withNodePort(
  simulation: Simulation,
  port: ServicePort,
  asked: Service,
  live: Service | undefined,
): ServicePort {
  const hasNodePorts = ({ type }: Service) => /^(NodePort|LoadBalancer)$/.test(type?.value ?? "");
  if (asked.type && !hasNodePorts(asked)) return { ...port, nodePort: undefined };
  if (port.nodePort || asked.isManifest || !asked.type) return port;

  const old = live?.ports?.find(
    ({ name, port: number }) => name === port.name || number === port.port,
  );
  if (live && old && hasNodePorts(live)) return { ...port, nodePort: old.nodePort };

  const { snapshot } = simulation;
  const isTaken = (number: number) => {
    return (
      servicesOnNodePort(snapshot, number).length > 0 || handedOut(simulation).has(`${number}`)
    );
  };
  let nodePort = FIRST_FREE_NODE_PORT;
  while (isTaken(nodePort)) nodePort++;
  handedOut(simulation).add(`${nodePort}`);
  simulation.assume(`Service ${qualifiedName(asked)} gets a free node port, here ${nodePort}.`);
  return { ...port, nodePort };
}
