import type {
  AddressPool,
  Container,
  Labels,
  Pod,
  Probe,
  Service,
  Workload,
} from "../../model/facts/kube.ts";
import type { Stated } from "../../model/facts/source.ts";
import type { JsonObject } from "../../model/platform/operation.ts";
import { formatIp, type Ip } from "../../net/ip.ts";
import { formatPrefix } from "../../net/prefix.ts";
import { type ObjectFact, typeOf } from "./names.ts";
import { gatewayBody, routeBody } from "./route-documents.ts";

// Facts keep no text, so a patch is made on a document that is written from the fact.

/** Undefined for a kind that cannot be written back. */
export function documentOf(object: ObjectFact): JsonObject | undefined {
  const { name, namespace, labels, annotations } = object;
  const metadata = { name, namespace, labels: pairs(labels), annotations: pairs(annotations) };
  const body = bodyOf(object);
  const whole = body && { kind: typeOf(object), ...body };
  if (!whole) return undefined;
  // Leaves out what is undefined, so that a JSON patch finds no such key.
  return JSON.parse(
    JSON.stringify({ ...whole, metadata: { ...metadata, ...(body.metadata as JsonObject) } }),
  );
}

function bodyOf(object: ObjectFact): JsonObject | undefined {
  if (object.kind === "service") return { apiVersion: "v1", spec: serviceSpec(object) };
  if (object.kind === "workload") return workloadBody(object);
  if (object.kind === "traffic-route") return routeBody(object);
  if (object.kind === "gateway") return gatewayBody(object);
  if (object.kind === "address-pool" && object.owner === "calico") return calicoPoolBody(object);
  return undefined;
}

function calicoPoolBody({ ranges, natOutgoing, disabled }: AddressPool): JsonObject | undefined {
  const range = ranges?.[0]?.value;
  if (!range || !("length" in range) || !natOutgoing) return undefined;
  const spec = { cidr: formatPrefix(range), natOutgoing: natOutgoing.value, disabled };
  return { apiVersion: "crd.projectcalico.org/v1", spec };
}

function pairs(labels: Labels | undefined): JsonObject {
  return Object.fromEntries([...(labels ?? [])].map(([key, { value }]) => [key, value]));
}

function addresses(ips: readonly Stated<Ip>[] | undefined): string[] | undefined {
  return ips?.length ? ips.map(({ value }) => formatIp(value)) : undefined;
}

function serviceSpec(service: Service): JsonObject {
  return {
    type: service.type?.value,
    clusterIP: service.headless ? "None" : addresses(service.clusterIps)?.[0],
    selector: service.selector && Object.fromEntries(service.selector.value),
    ports: service.ports?.map(({ name, port, protocol, targetPort, nodePort, appProtocol }) => ({
      ...{ name, port, targetPort, nodePort },
      protocol: protocol.toUpperCase(),
      appProtocol: appProtocol?.value,
    })),
    externalIPs: addresses(service.externalIps),
    externalName: service.externalName?.value,
    externalTrafficPolicy: service.externalTrafficPolicy?.value,
    internalTrafficPolicy: service.internalTrafficPolicy?.value,
    trafficDistribution: service.trafficDistribution?.value,
    sessionAffinity: service.sessionAffinity ? "ClientIP" : "None",
    publishNotReadyAddresses: service.publishesNotReady,
    loadBalancerSourceRanges: service.sourceRanges?.map(({ value }) => formatPrefix(value)),
  };
}

function workloadBody({ type, replicas, selector, template }: Workload): JsonObject {
  const pod = template && { metadata: { labels: pairs(template.labels) }, spec: podSpec(template) };
  if (type === "Pod") return { apiVersion: "v1", ...pod };
  const spec = {
    replicas: replicas?.value,
    selector: selector && { matchLabels: Object.fromEntries(selector.value) },
    template: pod,
  };
  return { spec: type === "CronJob" ? { jobTemplate: { spec } } : spec };
}

function podSpec(pod: Pod): JsonObject {
  const { containers = [], dnsConfig } = pod;
  return {
    containers: containers.filter(({ role }) => role === "main").map(containerSpec),
    initContainers: containers.filter(({ role }) => role !== "main").map(containerSpec),
    hostNetwork: pod.hostNetwork,
    nodeSelector: pod.nodeSelector && Object.fromEntries(pod.nodeSelector.value),
    serviceAccountName: pod.serviceAccount?.value,
    subdomain: pod.subdomain?.value,
    dnsPolicy: pod.dnsPolicy?.value,
    dnsConfig: dnsConfig && {
      nameservers: addresses(dnsConfig.nameservers),
      searches: dnsConfig.searches.map(({ value }) => value),
      options: dnsConfig.ndots && [{ name: "ndots", value: `${dnsConfig.ndots.value}` }],
    },
  };
}

function containerSpec(container: Container): JsonObject {
  const { name, role, image, ports, probes, settings, configMaps } = container;
  const variables = settings.filter(({ from }) => from === "env");
  const references = configMaps.filter(({ as }) => as === "variable");
  return {
    name,
    image: image?.value,
    restartPolicy: role === "sidecar" ? "Always" : undefined,
    ports: ports.map(({ name, port, protocol, hostPort }) => {
      return { name, containerPort: port, protocol: protocol.toUpperCase(), hostPort };
    }),
    env: [
      ...variables.map(({ name, literal, values }) => ({ name, value: literal ?? values.join() })),
      ...references.map(({ name, key, variable }) => {
        return { name: variable, valueFrom: { configMapKeyRef: { name, key } } };
      }),
    ],
    ...Object.fromEntries(probes.map((probe) => [`${probe.type}Probe`, probeSpec(probe)])),
  };
}

function probeSpec({ action, port, path, host, initialDelaySeconds }: Probe): JsonObject {
  const httpGet = { httpGet: { port, path, host, scheme: action.toUpperCase() } };
  const handlers = {
    http: httpGet,
    https: httpGet,
    tcp: { tcpSocket: { port, host } },
    grpc: { grpc: { port } },
    exec: { exec: {} },
  };
  return { ...handlers[action], initialDelaySeconds };
}
