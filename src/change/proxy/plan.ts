import type { Fact } from "../../model/facts/fact.ts";
import { qualifiedName, type Service, type ServicePort } from "../../model/facts/kube.ts";
import type { Located } from "../../model/facts/source.ts";
import { frontendKey } from "../../model/programmed/lookup.ts";
import type { Frontend } from "../../model/programmed/types.ts";
import { placeEndpoint, servesPort } from "../../model/query/endpoints.ts";
import { proxySetting } from "../../model/query/proxy.ts";
import { podRanges } from "../../model/query/ranges.ts";
import { isProxied, publishedAddresses } from "../../model/query/services.ts";
import type { Host, Snapshot } from "../../model/snapshot/snapshot.ts";
import { type Family, familyOf, type Ip } from "../../net/ip.ts";
import type { IpPort, Transport } from "../../net/port.ts";
import { type Prefix, parsePrefix } from "../../net/prefix.ts";

/** What kube-proxy wants on one node for one port of a Service, in one family. */
export interface PortPlan {
  readonly at: Located;
  /** NAMESPACE/NAME. */
  readonly service: string;
  readonly portName?: string;
  readonly protocol: Transport;
  readonly family: Family;
  readonly port: number;
  readonly clusterIp: Ip;
  readonly externalIps: readonly Ip[];
  readonly balancerIps: readonly Ip[];
  readonly nodePort?: number;
  readonly backends: readonly IpPort[];
  readonly localBackends: readonly IpPort[];
  /** No backend is unknown. */
  readonly whole: boolean;
  readonly isInternalLocal: boolean;
  readonly isExternalLocal: boolean;
  readonly isSticky: boolean;
}

/** One round of kube-proxy's work on one node. */
export interface Sync {
  readonly snapshot: Snapshot;
  readonly host: Host;
  readonly at: Located;
  readonly plans: readonly PortPlan[];
  /** The keys of the frontends that go or, with `dropsOthers`, of those that stay. */
  readonly frontends: ReadonlySet<string>;
  readonly dropsOthers: boolean;
  /** The addresses that the changed Services had. */
  readonly oldAddresses: readonly Ip[];
  /** kube-proxy starts, and so makes whatever it lacks of its own tables and devices. */
  readonly starts: boolean;
}

export interface KernelEdits {
  readonly removed: readonly Fact[];
  readonly put: readonly Fact[];
}

/** `alias` is another name of the frontend: that of a node port, for an address of the node. */
export function drops(sync: Sync, frontend: Frontend, alias?: Frontend): boolean {
  const isListed = [frontend, alias].some((each) => each && sync.frontends.has(frontendKey(each)));
  return isListed !== sync.dropsOthers;
}

export function frontendsOf(service: Service): Frontend[] {
  if (!isProxied(service)) return [];
  const clusterIps = (service.clusterIps ?? []).map(({ value }) => value);
  const ips = [...clusterIps, ...publishedAddresses(service).map(({ value }) => value)];
  return (service.ports ?? []).flatMap(({ protocol, port, nodePort }) => [
    ...ips.map((ip) => ({ protocol, family: familyOf(ip), ip, port })),
    ...(nodePort
      ? clusterIps.map((ip) => ({ protocol, family: familyOf(ip), port: nodePort }))
      : []),
  ]);
}

export function plansOf(snapshot: Snapshot, host: Host, service: Service, at: Located): PortPlan[] {
  if (!isProxied(service)) return [];
  const listed = snapshot.endpointsOf(service);
  const external = service.externalIps?.map(({ value }) => value) ?? [];
  const published = publishedAddresses(service).map(({ value }) => value);

  const planOf = (clusterIp: Ip, port: ServicePort): PortPlan => {
    const family = familyOf(clusterIp);
    const inFamily = (ip: Ip) => familyOf(ip) === family;
    const backends = (listed?.endpoints ?? []).flatMap((endpoint) => {
      const served = endpoint.ports.filter((own) =>
        servesPort({ ...endpoint, ports: [own] }, port),
      );
      const own = served.find((each) => each.port === port.targetPort) ?? served[0];
      if (!own || !endpoint.ready || !inFamily(endpoint.ip)) return [];
      const isLocal = placeEndpoint(snapshot, endpoint)?.host.name === host.name;
      return [{ ip: endpoint.ip, port: own.port, isLocal }];
    });
    return {
      ...{ at, family, clusterIp, backends },
      service: qualifiedName({ namespace: service.namespace ?? "default", name: service.name }),
      portName: port.name,
      protocol: port.protocol,
      port: port.port,
      nodePort: port.nodePort,
      externalIps: external.filter(inFamily),
      balancerIps: published.filter((ip) => inFamily(ip) && !external.includes(ip)),
      localBackends: backends.filter(({ isLocal }) => isLocal),
      whole:
        listed?.whole ??
        snapshot.listing("endpoints", { namespace: service.namespace }) !== undefined,
      isInternalLocal: service.internalTrafficPolicy?.value === "Local",
      isExternalLocal: service.externalTrafficPolicy?.value === "Local",
      isSticky: service.sessionAffinity === true,
    };
  };
  return (service.clusterIps ?? []).flatMap(({ value }) => {
    return (service.ports ?? []).map((port) => planOf(value, port));
  });
}

export function settingOf(
  { snapshot, host }: Pick<Sync, "snapshot" | "host">,
  key: string,
): string[] {
  const values = proxySetting(snapshot, key, host)?.values ?? [];
  return values.map(({ value }) => value).filter(Boolean);
}

export function rangesOf(sync: Sync, key: string): Prefix[] {
  return settingOf(sync, key).flatMap((text) => parsePrefix(text) ?? []);
}

/** The range by which kube-proxy tells pods from other clients. */
export function podRangeOf(sync: Sync, family: Family): Prefix | undefined {
  const isKnown = proxySetting(sync.snapshot, "cluster-cidr", sync.host) !== undefined;
  const ranges = isKnown
    ? rangesOf(sync, "cluster-cidr")
    : podRanges(sync.snapshot).map(({ value }) => value);
  return ranges.find(({ ip }) => familyOf(ip) === family);
}
