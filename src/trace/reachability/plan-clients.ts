import { uniqueBy } from "../../base/collections.ts";
import { qualifiedName } from "../../model/facts/kube.ts";
import { readyEndpoints, servesPort } from "../../model/query/endpoints.ts";
import { type ClientConnection, clientConnections } from "../../model/query/names/index.ts";
import { workloadName } from "../../model/query/pod-names.ts";
import { isProxied } from "../../model/query/services.ts";
import { familyOf } from "../../net/ip.ts";
import { formatIpPort } from "../../net/port.ts";
import { type Origins, type Planned, podOrigin } from "./plan.ts";

const MOST_CONNECTIONS = 24;

/** The connections to Services that running pods' own settings ask for. */
export function planClients(origins: Origins): Planned[] {
  const planned = clientConnections(origins.snapshot).flatMap((each) => plan(origins, each) ?? []);
  return uniqueBy(planned, ({ key }) => key).slice(0, MOST_CONNECTIONS);
}

function plan({ snapshot, nodes }: Origins, connection: ClientConnection): Planned | undefined {
  const { client, service, servicePort } = connection;
  const host = client.node && snapshot.host(client.node.value);
  const isRunning = client.status?.value === "Running" && host && nodes.includes(host);
  if (!isRunning || !service || !servicePort) return undefined;

  const endpoint = readyEndpoints(snapshot, service).find((each) => servesPort(each, servicePort));
  const isLocal = service.internalTrafficPolicy?.value === "Local";
  if (!endpoint || isLocal) return undefined;

  const ip = isProxied(service) ? service.clusterIps?.[0]?.value : endpoint.ip;
  const from = ip === undefined ? undefined : podOrigin(client, familyOf(ip));
  if (ip === undefined || !from) return undefined;

  const port = connection.port ?? servicePort.port;
  const workload = qualifiedName({ ...client, name: workloadName(client) });
  const name = qualifiedName(service);
  return {
    class: "service",
    key: `client ${workload} ${name} ${port}`,
    description: `${workload} to port ${port} of Service ${name}, as its settings ask`,
    fromNode: host.name,
    service: name,
    represents: 1,
    request: { from, proto: servicePort.protocol, to: formatIpPort({ ip, port }) },
  };
}
