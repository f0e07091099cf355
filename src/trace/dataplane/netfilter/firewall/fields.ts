import type { Field, Value } from "../../../../model/facts/firewall.ts";
import { familyOf, type Ip, isLoopback, isMulticast } from "../../../../net/ip.ts";
import {
  hasPorts,
  packetFamily,
  pingProtocol,
  protocolOf,
  sourceOf,
} from "../../../engine/packet.ts";
import { bestRoute, tableIsWhole } from "../../../routing/tables.ts";
import { type TrackedPacket, trackingOf } from "../state.ts";
import type { Visit } from "./visit.ts";

/** The packet has no such field, so that a rule which tests it fails, negated or not. */
export const ABSENT = Symbol("absent");

/** Undefined when the value is not known. */
export type FieldValue = Ip | number | string | typeof ABSENT | undefined;

const ICMP_TYPES = {
  4: { request: 8, reply: 0, error: 3, reset: 3 },
  6: { request: 128, reply: 129, error: 1, reset: 1 },
};

export function readField(visit: Visit, field: Field): FieldValue {
  const { packet } = visit.run;
  const connection = trackingOf(packet)?.connection;
  switch (field) {
    case "source":
      return sourceOf(packet);
    case "destination":
      return packet.flow.to.ip;
    case "family":
      return packetFamily(packet);
    case "protocol":
      return protocolOf(packet);
    case "sourcePort":
      return hasPorts(protocolOf(packet)) ? packet.flow.from.port : ABSENT;
    case "destinationPort":
      return hasPorts(protocolOf(packet)) ? packet.flow.to.port : ABSENT;
    case "icmpType":
      return icmpType(packet);
    case "mark":
      return packet.mark;
    case "inInterface":
    case "outInterface":
      return visit[field];
    case "sourceType":
      return addressType(visit, sourceOf(packet));
    case "destinationType":
      // Only packets for the host itself come to INPUT.
      return (
        addressType(visit, packet.flow.to.ip) ?? (visit.hook === "input" ? "local" : undefined)
      );
    case "connectionState":
      return connectionStates(packet)[0];
    case "connectionMark":
      return connection?.mark ?? ABSENT;
    case "originalSource":
      return connection?.original.from.ip ?? ABSENT;
    case "originalDestination":
      return connection?.original.to.ip ?? ABSENT;
    case "originalSourcePort":
      return connection?.original.from.port ?? ABSENT;
    case "originalDestinationPort":
      return connection?.original.to.port ?? ABSENT;
  }
}

function icmpType(packet: TrackedPacket): FieldValue {
  const family = packetFamily(packet);
  return protocolOf(packet) === pingProtocol(family) ? ICMP_TYPES[family][packet.role] : ABSENT;
}

export function connectionStates(packet: TrackedPacket): string[] {
  const { tracking } = packet;
  if (tracking === undefined) return ["invalid"];
  if (tracking === "untracked") return ["untracked"];

  const states: string[] = [tracking.state];
  const { from, to } = tracking.connection.translated;
  if (typeof to === "object") states.push("dnat");
  if (typeof from === "object") states.push("snat");
  return states;
}

/** With a device, only that device's addresses count as local. */
export function addressType({ host }: Visit, ip: Ip, device?: string): string | undefined {
  if (isMulticast(ip)) return "multicast";
  const route = bestRoute(host, "local", ip);
  if (route) return !device || route.nextHops[0]?.device === device ? route.type : "unicast";
  if (isLoopback(ip)) return "local";
  if (tableIsWhole(host, "local", ip)) return "unicast";

  const isNodeAddress = host.node?.internalIps?.some((address) => address.value === ip);
  return isNodeAddress && !device ? "local" : undefined;
}

/** Whether the values are addresses of the other family, as in a table that serves both. */
export function ofOtherFamily(field: Field, values: readonly Value[], actual: FieldValue): boolean {
  const isAddress = /^(source|destination|originalSource|originalDestination)$/.test(field);
  const [value] = values;
  if (!isAddress || value === undefined || typeof value === "string") return false;
  if (typeof actual !== "number" && typeof actual !== "bigint") return false;

  if (typeof value !== "object") return familyOf(value) !== familyOf(actual);
  return familyOf("length" in value ? value.ip : value.from) !== familyOf(actual);
}
