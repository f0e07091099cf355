// `route -n` and `netstat -rn`. They show the main table, and one next hop of each route.
//
//   Destination     Gateway         Genmask         Flags Metric Ref    Use Iface
//   0.0.0.0         10.0.0.1        0.0.0.0         UG    100    0        0 eth0
//   Destination     Next Hop        Flag Met Ref Use If                             (-6)
//   fd00::/64       [::]            U    256 1     0 eth0

import type { Route } from "../../../model/facts/host.ts";
import type { Located } from "../../../model/facts/source.ts";
import { isMulticast, isUnspecified, parseIp } from "../../../net/ip.ts";
import { type Prefix, parsePrefix } from "../../../net/prefix.ts";
import type { Format, LineParser, ParseContext } from "../../format.ts";
import { hasOption, parseCount, wordsOf } from "../fields.ts";
import { emitListing, isWholeDeviceName, readRecords } from "../records.ts";

const TITLE = /^\s*Kernel IP(?:v6)? routing table/;
const COLUMNS = /^\s*Destination\s+(?:Gateway\s+Genmask|Next Hop)\s/;
const IPV4_ROW =
  /^\s*\S+\s+\S+\s+(?:255|254|252|248|240|224|192|128|0)\.\d+\.\d+\.\d+\s+[U!][A-Z]*\s+[\d-]/;
const IPV6_ROW = /^\s*\S+\/\d+\s+\S+\s+[U!][A-Za-z]*\s+-?\d+\s+\d+\s+\d+\s+\S/;
const NAMED_NETWORKS = new Map([
  ["default", "0.0.0.0"],
  ["link-local", "169.254.0.0"],
]);

interface Row {
  readonly to: Prefix | undefined;
  readonly gateway: string;
  readonly flags: string;
  readonly metric: number | undefined;
  readonly device: string | undefined;
}

function ipv4Row(words: readonly string[], hasMetric: boolean): Row {
  const [network = "", gateway = "", mask, flags = "", metric] = words;
  const to = parsePrefix(`${NAMED_NETWORKS.get(network) ?? network}/${mask}`);
  return { to, gateway, flags, metric: parseCount(hasMetric ? metric : ""), device: words[7] };
}

function ipv6Row(words: readonly string[]): Row {
  const [network = "", gateway = "", flags = "", metric] = words;
  return { to: parsePrefix(network), gateway, flags, metric: parseCount(metric), device: words[6] };
}

function toRoute({ to, gateway, flags, metric, device }: Row, at: Located): Route | undefined {
  const address = parseIp(gateway);
  const via = address === undefined || isUnspecified(address) ? undefined : address;
  // Without -n the default gateway goes by a name, and the rest of the table is still of use.
  const lacksGateway = flags.includes("G") && via === undefined && to?.length !== 0;
  if (!to || !device || lacksGateway) return undefined;

  const rejection = flags.includes("!") ? "unreachable" : "blackhole";
  const rejects = flags.includes("!") || device === "*";
  const nextHops = rejects ? [] : [{ via, device }];
  const type = rejects ? rejection : "unicast";
  return { kind: "route", ...at, type, to, table: "main", nextHops, metric };
}

/** The IPv6 listing mixes in every table, and only these flags and ranges give the local one away. */
function ofLocalTable({ to, flags }: Row): boolean {
  return flags.includes("n") || (to !== undefined && isMulticast(to.ip));
}

function openRouteTable(context: ParseContext): LineParser {
  const devices = new Set<string>();
  let ipv4Columns: string | undefined;

  return readRecords(context, "`route -n` output", {
    read(text, at) {
      if (COLUMNS.test(text) && text.includes("Genmask")) ipv4Columns = text;
      const ipv4 = IPV4_ROW.test(text);
      if (!ipv4 && !IPV6_ROW.test(text)) return TITLE.test(text) || COLUMNS.test(text);

      const words = wordsOf(text);
      const row = ipv4 ? ipv4Row(words, ipv4Columns?.includes("Metric") === true) : ipv6Row(words);
      if (!ipv4 && ofLocalTable(row)) return true;
      const route = toRoute({ ...row, device: context.intern(row.device) }, at);
      if (route) context.emit(route);
      devices.add(route?.nextHops[0]?.device ?? "");
      return route !== undefined;
    },
    isWhole(text) {
      const words = wordsOf(text);
      const device = words[IPV4_ROW.test(text) ? 7 : 6];
      return device !== undefined && isWholeDeviceName(device, devices);
    },
    finish(intact) {
      if (intact && ipv4Columns && devices.size > 0) {
        emitListing(context, "routes", { family: 4, table: "main" });
      }
    },
  });
}

export const routeTable: Format = {
  id: "route",
  printedBy(command) {
    if (command[0] === "netstat") return hasOption(command, "r", "--route");
    return command[0] === "route" && command.slice(1).every((word) => /^(?:-|inet6?$)/.test(word));
  },
  starts: (line) => TITLE.test(line) || COLUMNS.test(line) || IPV4_ROW.test(line),
  continues: (line) => [TITLE, COLUMNS, IPV4_ROW, IPV6_ROW].some((shape) => shape.test(line)),
  open: openRouteTable,
};
