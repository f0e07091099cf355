import {
  type RealServer,
  type VirtualServer,
  virtualServerKey,
} from "../../../model/facts/host.ts";
import { deviceRole } from "../../../model/query/devices.ts";
import { readyEndpoints } from "../../../model/query/endpoints.ts";
import { proxyMode } from "../../../model/query/proxy.ts";
import { derivedBy, type Host } from "../../../model/snapshot/snapshot.ts";
import { familyOf, type Ip, isLoopback } from "../../../net/ip.ts";
import { formatIpPort, sameIpPort } from "../../../net/port.ts";
import { PROTOCOL } from "../../../net/protocol.ts";
import { formatEnd, hasPorts, type Packet, packetFamily } from "../../engine/packet.ts";
import { answerFrom } from "../../engine/run.ts";
import { findRoute, headingOf, noRoute, noteRoute } from "../../routing/heading.ts";
import { localRoute } from "../../routing/tables.ts";
import { serviceFor } from "../../services.ts";
import { numericSysctl } from "../../settings.ts";
import type { Visit } from "./firewall/visit.ts";
import { memoryOf, trackingOf } from "./state.ts";

/** Schedulers that hash the client's address. */
const STICKY_SCHEDULERS = ["sh", "mh"];
const FIRST_NODE_PORT = 30_000;

/** Those on the address or on a mark. An index of them all would outweigh the few that are asked for. */
const serversAt = derivedBy((host: Host, ip: Ip): readonly VirtualServer[] => {
  return host.facts("virtual-server").filter(({ match, configuredOnly }) => {
    return ("mark" in match || match.ip === ip) && !configuredOnly;
  });
});

function findServer(host: Host, packet: Packet): VirtualServer | undefined {
  const { protocol, to } = packet.flow;
  const servers = serversAt(host, to.ip);
  const byMark = servers.find(({ match }) => {
    return "mark" in match && match.mark === packet.mark && match.family === packetFamily(packet);
  });
  const onPort = (port: number): VirtualServer | undefined =>
    servers.find(({ match }) => {
      return "port" in match && match.port === port && PROTOCOL[match.protocol] === protocol;
    });
  return byMark ?? onPort(to.port) ?? onPort(0);
}

/** IPVS's handling of a new connection, in INPUT or OUTPUT. */
export function balance(visit: Visit): "passed" | "diverted" {
  const { run, host } = visit;
  const { packet } = run;
  if (packet.balanced || packet.role !== "request" || !hasPorts(packet.flow.protocol)) {
    return "passed";
  }

  const server = findServer(host, packet);
  if (!server) {
    allowForUnseenServer(visit);
    return "passed";
  }
  const real = chooseRealServer(visit, server);
  packet.balanced = true;
  return forward(visit, real);
}

function allowForUnseenServer({ run, host }: Visit): void {
  const { flow } = run.packet;
  const device = localRoute(host, flow.to.ip)?.nextHops[0]?.device;
  const isBound = device !== undefined && deviceRole(host, device) === "service";
  const usesIpvs = isBound || proxyMode(run.snapshot, host)?.value === "ipvs";
  const reason = `The IPVS virtual servers of ${host.name} were not captured in full (ipvsadm -Ln).`;

  if (host.listing("virtual-servers")) {
    const promised = device && usesIpvs && serviceFor(run.snapshot, flow, !isBound);
    if (promised && endsBefore(host, run.packet)) run.gap("balance", { reason });
    return;
  }

  const mayBeNodePort = device !== undefined && flow.to.port >= FIRST_NODE_PORT && !run.onReply;

  if (isBound || (usesIpvs && mayBeNodePort)) run.gap("balance", { reason });
  else if (usesIpvs) run.assume(`IPVS on ${host.name} serves only Kubernetes Services.`);
}

/** ipvsadm sorts by family and then protocol, so a cut cannot hide what belongs further up. */
function endsBefore(host: Host, { flow }: Packet): boolean {
  const last = host.facts("virtual-server").at(-1)?.match;
  if (!last || "mark" in last) return true;
  const order = familyOf(last.ip) - familyOf(flow.to.ip) || PROTOCOL[last.protocol] - flow.protocol;
  return order <= 0;
}

function chooseRealServer({ run, host }: Visit, server: VirtualServer): RealServer {
  const name = virtualServerKey(server.match);
  const usable = server.realServers.filter((real) => real.weight !== 0);
  const service = usable.length === 0 && serviceFor(run.snapshot, run.packet.flow, true);
  const cutAfterHeading =
    service &&
    server === host.facts("virtual-server").at(-1) &&
    readyEndpoints(run.snapshot, service).length > 0;
  if (!server.whole || cutAfterHeading) {
    const reason = `Some backends of the IPVS virtual server ${name} on ${host.name} may not have been captured (ipvsadm -Ln).`;
    run.gap("balance", { reason, evidence: [server] });
  }

  const real = run.pick(usable);
  if (!real) {
    return run.fail({
      kind: "balance",
      cause: "no-backend",
      text: `The IPVS virtual server ${name} has no backend that takes new connections.`,
      evidence: [server],
      answer: answerFrom(host, "port-unreachable"),
    });
  }

  run.sticky ||= Boolean(server.persistence) || STICKY_SCHEDULERS.includes(server.scheduler ?? "");
  const among = usable.length === 1 ? "its only backend" : `one of its ${usable.length} backends`;
  const text = `The IPVS virtual server ${name} picks ${among}, ${formatIpPort(real)}.`;
  run.step("balance", text, [real, server]);
  return real;
}

function forward(visit: Visit, real: RealServer): "passed" | "diverted" {
  const { run, host } = visit;
  const { packet } = run;
  if (real.forward === "tunnel") {
    const reason = `IPVS on ${host.name} tunnels to this backend, which is not modelled.`;
    run.giveUp("balance", { reason, evidence: [real], cause: "not-modelled" });
  }

  const lookup = findRoute(run, host, { destination: real.ip });
  const heading = headingOf(run, host, lookup);
  if (!heading) {
    const answer = answerFrom(host, "host-unreachable");
    return run.fail({ ...noRoute(host, lookup, real.ip), answer });
  }
  if (!heading.local && isLoopback(packet.flow.from.ip)) {
    const text = "IPVS does not pass a packet from a loopback address to a remote backend.";
    run.fail({ kind: "balance", cause: "martian", text, evidence: [real] });
  }

  if (real.forward === undefined || real.forward === "masq") rewriteDestination(visit, real);
  if (heading.local) return "passed";

  noteRoute(run, lookup, heading, real.ip);
  visit.heading = {
    ...heading,
    via: heading.via ?? (real.forward === "route" ? real.ip : undefined),
  };
  return "diverted";
}

function rewriteDestination({ run, host }: Visit, real: RealServer): void {
  const { packet } = run;
  const to = { ip: real.ip, port: real.port || packet.flow.to.port };
  memoryOf(run, host).balanced.push({ request: packet.flow, server: to, at: real });
  packet.flow = { ...packet.flow, to };

  const setting = numericSysctl(host, "net.ipv4.vs.conntrack");
  if (!setting) run.assume(`net.ipv4.vs.conntrack is 1 on ${host.name}, as kube-proxy sets it.`);
  const connection = trackingOf(packet)?.connection;
  if (setting?.value !== 0) {
    if (connection) connection.reply = { ...connection.reply, from: to };
    return;
  }

  const { connections } = memoryOf(run, host);
  if (connection) connections.splice(connections.indexOf(connection), 1);
  packet.tracking = "untracked";
  const text = "IPVS takes the packet out of connection tracking, so it cannot be masqueraded.";
  run.step("balance", text, [setting]);
}

/** Gives a backend's reply the virtual server's address. True if it did. */
export function restoreVirtualAddress({ run, host }: Visit): boolean {
  const { packet } = run;
  const { protocol, from, to } = packet.flow;
  if (packet.balanced) return false;
  const known = memoryOf(run, host).balanced.find(({ request, server }) => {
    return (
      request.protocol === protocol && sameIpPort(server, from) && sameIpPort(request.from, to)
    );
  });
  if (!known) return false;

  packet.flow = { protocol, from: known.request.to, to };
  packet.reporter = undefined;
  packet.balanced = true;
  const text = `IPVS gives the reply the virtual server's address, ${formatEnd(known.request.to)}.`;
  run.step("translate", text, [known.at]);
  return true;
}
