import { uniqueBy } from "../../base/collections.ts";
import { qualifiedName, type Service } from "../../model/facts/kube.ts";
import { readyEndpoints } from "../../model/query/endpoints.ts";
import { familyOf } from "../../net/ip.ts";
import { formatIpPort } from "../../net/port.ts";
import { type Origins, type Planned, podOrigin } from "./plan.ts";

const MOST_SERVICES = 8;
const NODES_PER_SERVICE = 3;

/** Clients dial a headless Service's pods themselves, at ports that no other path need use. */
export function planHeadless(origins: Origins): Planned[] {
  const headless = origins.snapshot.facts("service").filter(({ clusterIps, type }) => {
    return clusterIps?.length === 0 && type?.value !== "ExternalName";
  });
  return headless.slice(0, MOST_SERVICES).flatMap((service) => planService(origins, service));
}

function planService({ snapshot, pods }: Origins, service: Service): Planned[] {
  const name = qualifiedName(service);
  const onCapturedNodes = readyEndpoints(snapshot, service).filter(({ node, ip }) => {
    const host = node === undefined ? undefined : snapshot.host(node);
    // A node's own ports, such as those for metrics, are rightly closed to most pods.
    return host && pods.has(host) && snapshot.podsAt(ip).some((pod) => !pod.hostNetwork);
  });
  const servers = uniqueBy(onCapturedNodes, ({ node }) => node).slice(0, NODES_PER_SERVICE);

  return servers.flatMap(({ ip, node, ports: [port] }): Planned[] => {
    const [clientNode, client] = [...pods].find(([host]) => host.name !== node) ?? [];
    const from = client && podOrigin(client, familyOf(ip));
    if (!clientNode || !from || !port) return [];

    const to = formatIpPort({ ip, port: port.port });
    return [
      {
        class: "pod-to-pod",
        key: `headless ${name} ${node}`,
        description: `a pod on ${clientNode.name} to the pod of headless Service ${name} on ${node}`,
        fromNode: clientNode.name,
        toNode: node,
        represents: 1,
        request: { from, proto: port.protocol ?? "tcp", to },
      },
    ];
  });
}
