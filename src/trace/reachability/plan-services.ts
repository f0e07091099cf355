import { groupBy } from "../../base/collections.ts";
import { qualifiedName, type Service, type ServicePort } from "../../model/facts/kube.ts";
import { hostsAt } from "../../model/query/addresses.ts";
import { readyEndpoints } from "../../model/query/endpoints.ts";
import { proxySetting } from "../../model/query/proxy.ts";
import { dnsService, isProxied, servicesAt } from "../../model/query/services.ts";
import type { Host, Snapshot } from "../../model/snapshot/snapshot.ts";
import { familyOf, formatIp, type Ip } from "../../net/ip.ts";
import { formatIpPort } from "../../net/port.ts";
import { contains, parsePrefix, rangeOf } from "../../net/prefix.ts";
import { cardAddresses } from "../devices.ts";
import { localRoute } from "../routing/tables.ts";
import { familySuffix, internalAddresses, type Origins, type Planned, podOrigin } from "./plan.ts";

/** Up to this many Services, each is traced. Beyond, one of each kind. */
const MOST_SERVICES = 16;
const NODES_PER_SERVICE = 3;
/** From the range set aside for documentation, for a node whose subnet has no room. */
const FAR_CLIENT = 0xcb00710a;

interface Subject {
  readonly service: Service;
  readonly port: ServicePort;
  readonly represents: number;
}

export function planDns({ snapshot, pods }: Origins): Planned[] {
  const service = dnsService(snapshot);
  const ip = service?.clusterIps?.[0]?.value;
  if (!service || ip === undefined) return [];

  return [...pods].flatMap(([node, pod]): Planned[] => {
    const from = podOrigin(pod, familyOf(ip));
    if (!from) return [];
    return [
      {
        class: "pod-to-dns",
        key: `pod-to-dns ${node.name}`,
        description: `a pod on ${node.name} to the cluster's DNS`,
        fromNode: node.name,
        service: qualifiedName(service),
        represents: 1,
        request: { from, proto: "udp", to: formatIpPort({ ip, port: 53 }) },
      },
    ];
  });
}

/** Services of one kind are programmed alike. */
function kindOf(service: Service): string {
  return [
    service.namespace === "default" && service.name === "kubernetes",
    service.type?.value,
    service.ports?.[0]?.protocol,
    service.externalTrafficPolicy?.value,
    service.internalTrafficPolicy?.value,
    service.sessionAffinity,
    service.clusterIps?.length,
    Boolean(service.externalIps?.length),
    Boolean(service.sourceRanges?.length),
  ].join();
}

function subjectOf(snapshot: Snapshot, service: Service, represents: number): Subject | undefined {
  const served = readyEndpoints(snapshot, service).flatMap((endpoint) => endpoint.ports);
  const port = service.ports?.find(({ name }) => {
    return served.some((offered) => name === undefined || (offered.name ?? name) === name);
  });
  return port && { service, port, represents };
}

export function chooseServices(snapshot: Snapshot): Subject[] {
  const services = snapshot.facts("service").filter((service) => {
    return isProxied(service) && service.clusterIps?.length && service.ports?.length;
  });
  if (services.length <= MOST_SERVICES) {
    return services.flatMap((service) => subjectOf(snapshot, service, 1) ?? []);
  }

  const kinds = [...groupBy(services, kindOf).values()].slice(0, MOST_SERVICES);
  return kinds.flatMap((alike) => {
    const served = alike.find((service) => subjectOf(snapshot, service, 1));
    return (served && subjectOf(snapshot, served, alike.length)) ?? [];
  });
}

export function planServices(origins: Origins, subjects: readonly Subject[]): Planned[] {
  return subjects.flatMap((subject, position) => [
    ...planInside(origins, subject, position),
    ...planOutside(origins, subject, position),
  ]);
}

/** A Local policy serves only nodes with an endpoint. The choice rotates, to cover more nodes. */
function chooseNodes(
  origins: Origins,
  service: Service,
  policy: string | undefined,
  turn: number,
): Host[] {
  const endpoints = policy === "Local" ? readyEndpoints(origins.snapshot, service) : undefined;
  const nodes = origins.nodes.filter((node) => {
    return endpoints?.some((endpoint) => endpoint.node === node.name) ?? true;
  });
  const start = (turn * NODES_PER_SERVICE) % Math.max(nodes.length, 1);
  return [...nodes.slice(start), ...nodes.slice(0, start)].slice(0, NODES_PER_SERVICE);
}

function planned(
  subject: Subject,
  node: Host,
  client: string,
  entry: string,
  ip: Ip,
): Omit<Planned, "request"> {
  const service = qualifiedName(subject.service);
  const who =
    { node: node.name, pod: `a pod on ${node.name}` }[client] ?? `outside, through ${node.name},`;
  return {
    class: "service",
    key: `service ${service} ${entry} ${client} ${node.name}${familySuffix(familyOf(ip))}`,
    description: `${who} to the ${entry} of Service ${service}`,
    fromNode: node.name,
    service,
    represents: subject.represents,
  };
}

function planInside(origins: Origins, subject: Subject, turn: number): Planned[] {
  const { service, port } = subject;
  const served = new Set(readyEndpoints(origins.snapshot, service).map(({ ip }) => familyOf(ip)));
  const addresses = (service.clusterIps ?? []).filter(({ value }) => served.has(familyOf(value)));
  const nodes = chooseNodes(origins, service, service.internalTrafficPolicy?.value, turn);

  return addresses.flatMap(({ value: ip }) => {
    const target = { proto: port.protocol, to: formatIpPort({ ip, port: port.port }) };
    return nodes.flatMap((node) => {
      const pod = origins.pods.get(node);
      const hasFamily = cardAddresses(node).some((card) => familyOf(card.ip) === familyOf(ip));
      const clients = {
        node: hasFamily ? `node:${node.name}` : undefined,
        pod: pod && podOrigin(pod, familyOf(ip)),
      };
      return Object.entries(clients).flatMap(([client, from]) => {
        const check = planned(subject, node, client, "cluster IP", ip);
        return from ? [{ ...check, request: { from, ...target } }] : [];
      });
    });
  });
}

function planOutside(origins: Origins, subject: Subject, turn: number): Planned[] {
  const { snapshot } = origins;
  const { service, port } = subject;
  if (typeof service.clusterIps?.[0]?.value !== "number") return [];

  // An address that is some node's own, or that a cloud's proxy holds, does not arrive as such.
  const published = [
    ...(service.ingress ?? []).filter(({ mode }) => mode !== "Proxy"),
    ...(service.externalIps ?? []),
  ]
    .map(({ value }) => value)
    .find((ip) => familyOf(ip) === 4 && hostsAt(snapshot, ip).length === 0);

  return chooseNodes(origins, service, service.externalTrafficPolicy?.value, turn).flatMap(
    (node) => {
      const own = internalAddresses(snapshot, node).find((ip) => familyOf(ip) === 4);
      if (own === undefined) return [];
      const entries = [
        {
          entry: "node port",
          ip: servesNodePorts(snapshot, node, own) ? own : undefined,
          port: port.nodePort,
        },
        { entry: "outside address", ip: published, port: port.port },
      ];
      const from = `external:${formatIp(outsideClient(snapshot, node, own))}`;
      return entries.flatMap(({ entry, ip, port: number }) => {
        if (ip === undefined || !number) return [];
        const request = {
          from,
          via: node.name,
          proto: port.protocol,
          to: formatIpPort({ ip, port: number }),
        };
        return [{ ...planned(subject, node, "outside", entry, ip), restricted: true, request }];
      });
    },
  );
}

function servesNodePorts(snapshot: Snapshot, node: Host, ip: Ip): boolean {
  const values = proxySetting(snapshot, "nodeport-addresses", node)?.values ?? [];
  const ranges = values.flatMap(({ value }) => parsePrefix(value) ?? []);
  return ranges.length === 0 || ranges.some((range) => contains(range, ip));
}

/** A spare address on the node's own network, so that the reply needs no default route. */
function outsideClient(snapshot: Snapshot, node: Host, own: Ip): Ip {
  const subnet = cardAddresses(node).find(({ ip }) => ip === own);
  const { from, to } = rangeOf(subnet ?? { ip: own, length: 32 });
  for (let ip = Number(to) - 2; ip > Math.max(Number(from) + 1, Number(to) - 64); ip--) {
    const taken =
      hostsAt(snapshot, ip).length + servicesAt(snapshot, ip).length + snapshot.podsAt(ip).length;
    if (taken === 0 && !localRoute(node, ip)) return ip;
  }
  return FAR_CLIENT;
}
