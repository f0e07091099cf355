import {
  type FixStep,
  formatIp,
  formatNetwork,
  isDefined,
  type MissingRoute,
  missingRoutes,
  type NodeOperation,
  nodeAddresses,
  routeToPeer,
  run,
  type Snapshot,
} from "../../kit/index.ts";

/** What follows by itself once these nodes let BGP in. */
export function routesComeBack(snapshot: Snapshot, nodes: readonly string[]): FixStep[] {
  const gaps = missingRoutes(snapshot).filter(({ host, peer, wrong }) => {
    return !wrong && (nodes.includes(host.name) || nodes.includes(peer.name));
  });
  if (gaps.length === 0) return [];

  const added = gaps.map((gap) => {
    const command = routeFor(snapshot, gap);
    return command ? ({ type: "node-command", node: gap.host.name, command } as const) : undefined;
  });
  const text = "Wait for the sessions, which connect by themselves and bring the routes back.";
  return [{ text, effect: added.every(isDefined) ? added : undefined }];
}

/** As another node has it, or else through IPIP if this node has that tunnel up. */
function routeFor(snapshot: Snapshot, gap: MissingRoute): NodeOperation[] | undefined {
  const { host, peer, range } = gap;
  const model = snapshot.hosts.map((other) => routeToPeer(snapshot, other, gap)).find(isDefined);
  const via = model?.nextHops[0]?.via ?? nodeAddresses(snapshot, peer)[0]?.value;
  if (via === undefined) return undefined;

  const hasTunnel = host.facts("address").some(({ device }) => device === "tunl0");
  const isTunnelled = model ? model.nextHops[0]?.device === "tunl0" : hasTunnel;
  const way = isTunnelled ? ["dev", "tunl0", "onlink"] : [];
  return [run`ip route add ${formatNetwork(range.value)} via ${formatIp(via)} ${way} proto bird`];
}
