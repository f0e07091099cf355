import type { DownSession, Fault, FixStep, Host, Rule, Snapshot } from "../kit/index.ts";
import {
  AFFECTED_NODE,
  addressAnchor,
  agree,
  cite,
  downSessions,
  formatIp,
  groupBy,
  hostOfPod,
  isDefined,
  listOf,
  nodeAnchor,
  qualifiedName,
  sentences,
  sh,
  straysOn,
  unique,
} from "../kit/index.ts";

export const bgpSessionDown: Rule = {
  id: "bgp-session-down",
  title: "A BGP session is not established",
  page: {
    meaning:
      "Calico and kube-router tell the other nodes of their pods by BGP, on TCP port 179. They, Cilium and MetalLB tell routers of pod and Service addresses in the same way. While a session is down, its routes are missing, although the two machines may reach each other.",
    established:
      "Confirmed by `calicoctl node status`, BIRD's `show protocols`, `cilium bgp peers`, `gobgp neighbor` or FRR's summary, by the readiness check of a calico-node that is still not ready, or by a MetalLB log whose last word on the peer is a failure.",
    wrongWhen:
      "A mesh session to a removed node, or beside Calico's VXLAN, carries nothing. It is left out where the input shows that. A session that was caught as it started is reported.",
    fix: "Open TCP port 179 between the two ends, and check each end's address, AS number and password.",
  },
  anchor: "the node that most of the sessions share, or a router's address",
  needs: ["pods"],
  variants: ["node", "router"],
  causes: ["pod-route-missing"],
  causedBy: ["cluster-port-blocked", "overlay-wrong-interface", "cni-not-ready"],

  check({ snapshot, report }) {
    const sessions = downSessions(snapshot);
    const byEnd = groupBy(
      sessions.flatMap(({ host, peerHost }) => [host, peerHost].filter(isDefined)),
      (host) => host,
    );
    const weight = (host: Host) => {
      return (
        (byEnd.get(host)?.length ?? 0) + (unreadyAgents(snapshot, [host]).length > 0 ? 0.5 : 0)
      );
    };
    const weights = new Map([...byEnd.keys()].map((host) => [host, weight(host)]));
    const byWeight = (a: Host, b: Host) => {
      return (weights.get(b) ?? 0) - (weights.get(a) ?? 0) || a.name.localeCompare(b.name);
    };

    // A node that is cut off has a session down with every other, and is one fault.
    const anchorOf = (each: DownSession) => {
      if (isWithRouter(each) && each.peer !== undefined) return addressAnchor(each.peer);
      const [end] = [each.host, each.peerHost].filter(isDefined).sort(byWeight);
      return nodeAnchor(snapshot, end);
    };
    for (const [anchor, alike] of groupBy(sessions, anchorOf)) {
      report({ ...faultOf(snapshot, alike[0], alike), anchor });
    }
  },
};

function isWithRouter({ session, peerHost, isMetalLb }: DownSession): boolean {
  return isMetalLb === true || (session !== undefined && !session.isMesh && !peerHost);
}

function unreadyAgents(snapshot: Snapshot, hosts: readonly (Host | undefined)[]) {
  return snapshot.facts("pod").filter((pod) => {
    const isUnready = pod.ready === false && pod.name.startsWith("calico-node-");
    return isUnready && hosts.includes(hostOfPod(snapshot, pod));
  });
}

function describePeer({ peer, peerHost, session }: DownSession): string {
  const address = peer === undefined ? (session?.name ?? "a peer") : formatIp(peer);
  return peerHost?.named ? `${address} (${peerHost.name})` : address;
}

function faultOf(
  snapshot: Snapshot,
  first: DownSession,
  all: readonly DownSession[],
): Omit<Fault, "anchor"> {
  const ends = all.flatMap(({ host, peerHost }) => [host, peerHost]);
  const nodes = unique(ends.filter(isDefined).map(({ name }) => name));
  const own = isWithRouter(first) ? all : all.filter(({ host }) => host === first.host);
  const from = listOf(
    unique(own.flatMap(({ host, session }) => host?.name ?? session?.node ?? [])),
  );
  const peers = unique(own.map(describePeer));
  const agents = unreadyAgents(snapshot, ends).map(qualifiedName);
  const isHere = (names: readonly string[]) =>
    nodes.length === 0 || names.length === 0 || names.some((name) => nodes.includes(name));

  return {
    variant: isWithRouter(first) ? "router" : "node",
    severity: isWithRouter(first) ? "error" : "critical",
    confidence: "confirmed",
    title: `The BGP ${agree(peers, "session", "sessions")} from ${from || "a node"} to ${listOf(peers)} ${agree(peers, "is", "are")} not established`,
    summary: sentences(
      isWithRouter(first)
        ? "That peer learns no pod or Service address over this session, so it cannot send their traffic here."
        : "The two ends of such a session learn no routes to each other's pods, so pod traffic between them fails while the machines themselves may reach each other.",
      isAnswered(first) && "The connection is made, but the two ends do not agree on the session.",
      agents.length > 0 &&
        `That is also why ${listOf(agents)} ${agree(agents, "is", "are")} not ready.`,
    ),
    nodes,
    subjects: [
      ...unique(all.flatMap(({ peer }) => (peer === undefined ? [] : [formatIp(peer)]))),
      ...agents.map((name) => `pod/${name}`),
    ],
    evidence: [...groupBy(all, ({ at }) => at)].map(([at, same]) => {
      return cite(at, `no session with ${listOf(same.map(describePeer))}`);
    }),
    fix: { steps: stepsFor(first), verify: verifyOf(first) },
    endsWithCause: true,
    isCauseOf: (effect) => !isWithRouter(first) && isHere(effect.nodes),
    isEffectOf(cause, rule) {
      if (rule === "cluster-port-blocked" && cause.variant !== "bgp") return false;
      if (rule === "cni-not-ready" && !cause.variant?.startsWith("agent")) return false;
      return isHere(cause.nodes);
    },
    explains: (check) => !isWithRouter(first) && straysOn(check, nodes),
  };
}

function isAnswered({ session }: DownSession): boolean {
  return /^(open|sent|confirm)/.test(session?.state ?? "");
}

function stepsFor(down: DownSession): FixStep[] {
  const peer = down.peer === undefined ? "PEER_ADDRESS" : formatIp(down.peer);
  const settings = {
    text: "If the port answers, compare the two ends' settings: each must have the other's address and AS number, and the same password.",
  };
  if (isAnswered(down)) return [settings];
  const port = {
    text: `From ${down.host?.name ?? "the node"}, try the peer's BGP port. If that times out, allow TCP 179 both ways in every firewall, security group and router between them. If it is refused, nothing speaks BGP at that address.`,
    command: sh`nc -zvw3 ${peer} 179`,
    nodes: down.host && [down.host.name],
  };
  return [port, settings];
}

function verifyOf({ at, host, isMetalLb }: DownSession): Fault["fix"]["verify"] {
  const commands: Record<string, string> = {
    "bird-protocols": "birdc show protocols || birdcl show protocols",
    "cilium-bgp-peers": "cilium bgp peers",
    "frr-bgp-summary": "vtysh -c 'show bgp summary'",
    "gobgp-neighbours": "gobgp neighbor",
  };
  if (isMetalLb) return undefined;
  const command = commands[at.source.kind] ?? "calicoctl node status";
  return { on: host?.name ?? AFFECTED_NODE, command, expect: "Every session is established." };
}
