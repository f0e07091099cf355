import { type FirewallTable, type Match, valueHolds } from "../../../../model/facts/firewall.ts";
import { PROTOCOL } from "../../../../net/protocol.ts";
import { type Packet, protocolOf, sourceOf } from "../../../engine/packet.ts";
import type { Question } from "../../../engine/run.ts";
import { lookUpRoute } from "../../../routing/lookup.ts";
import { ABSENT, addressType, connectionStates, ofOtherFamily, readField } from "./fields.ts";
import { inIpset, isQuestion, lookUpSet, unknownField } from "./sets.ts";
import type { Visit } from "./visit.ts";

type MatchOf<Type extends Match["type"]> = Extract<Match, { type: Type }>;

/** A Question when the capture does not tell. */
export type Truth = boolean | Question;

const TCP_FLAGS = { request: 0x02, reply: 0x12, reset: 0x14, error: 0 };

/** A random match holds here if it can: the caller forks once the rest of the rule has matched. */
export function testMatch(visit: Visit, table: FirewallTable, match: Match): Truth {
  switch (match.type) {
    case "field":
      return testField(visit, table, match);
    case "either-port":
      return testEitherPort(visit, match);
    case "ipset":
      return negate(inIpset(visit, match), match.negated);
    case "set": {
      const found = lookUpSet(visit, table, match.set, match.key);
      if (found === ABSENT) return false;
      return isQuestion(found) ? found : (found !== undefined) !== match.negated;
    }
    case "address-type-on-interface":
      return negate(testAddressType(visit, match), match.negated);
    case "random":
      return match.probability > 0;
    case "remembered":
      // The client is taken to be new. One that returns gets a backend that a new one might.
      return match.negated;
    case "ipvs":
      return (visit.run.packet.balanced ?? false) !== match.negated;
    case "tcp-flags":
      return testFlags(visit.run.packet, match);
    case "reverse-path":
      return negate(hasRouteBack(visit, match), match.negated);
    case "physdev":
      return testBridgePort(visit, match);
    case "hidden-interfaces":
      return {
        reason: `The rules of ${visit.host.name} were listed without -v, which hides the interfaces that they apply to (iptables-save).`,
      };
    case "unknown":
      return {
        reason: `A rule on ${visit.host.name} tests "${match.what}", which is not modelled.`,
        cause: "not-modelled",
      };
  }
}

function negate(truth: Truth, negated: boolean): Truth {
  return typeof truth === "boolean" ? truth !== negated : truth;
}

function testField(visit: Visit, table: FirewallTable, match: MatchOf<"field">): Truth {
  const { field, values, mask, negated } = match;
  if (field === "connectionState") {
    return connectionStates(visit.run.packet).some((state) => values.includes(state)) !== negated;
  }

  const read = readField(visit, field);
  if (read === ABSENT) return false;
  if (read === undefined) return unknownField(visit, field);
  if (table.family === "both" && ofOtherFamily(field, values, read)) return false;

  const actual = mask !== undefined && typeof read === "number" ? (read & mask) >>> 0 : read;
  return values.some((value) => valueHolds(value, actual)) !== negated;
}

function testEitherPort(visit: Visit, { values, negated }: MatchOf<"either-port">): boolean {
  const ports = [readField(visit, "sourcePort"), readField(visit, "destinationPort")];
  const known = ports.filter((port) => typeof port === "number");
  if (known.length === 0) return false;
  return known.some((port) => values.some((value) => valueHolds(value, port))) !== negated;
}

function testAddressType(visit: Visit, match: MatchOf<"address-type-on-interface">): Truth {
  const { packet } = visit.run;
  const device = visit[match.on];
  if (device === undefined) return unknownField(visit, match.on);

  const ip = match.field === "sourceType" ? sourceOf(packet) : packet.flow.to.ip;
  const type = addressType(visit, ip, device);
  return type === undefined ? unknownField(visit, match.field) : match.values.includes(type);
}

function testFlags(packet: Packet, { mask, flags, negated }: MatchOf<"tcp-flags">): boolean {
  if (protocolOf(packet) !== PROTOCOL.tcp) return false;
  return ((TCP_FLAGS[packet.role] & mask) === flags) !== negated;
}

function hasRouteBack(visit: Visit, match: MatchOf<"reverse-path">): Truth {
  const { packet } = visit.run;
  if (visit.inInterface === "lo") return true;
  if (visit.inInterface === undefined) return unknownField(visit, "inInterface");

  const { type, route, missing } = lookUpRoute(visit.host, {
    destination: sourceOf(packet),
    source: packet.flow.to.ip,
    mark: match.useMark ? packet.mark : 0,
  });
  if (missing) return { reason: missing };
  if (type !== "unicast" || !route) return false;
  return match.loose || route.nextHops.some((hop) => hop.device === visit.inInterface);
}

function testBridgePort({ host, bridged }: Visit, match: MatchOf<"physdev">): Truth {
  const hasPort = match.test === "in" ? bridged !== undefined : bridged === "across";
  if (!hasPort || match.device === undefined) return hasPort !== match.negated;
  return {
    reason: `A rule on ${host.name} tests for the bridge port ${match.device}, and the capture does not tell which pod is behind it.`,
  };
}
