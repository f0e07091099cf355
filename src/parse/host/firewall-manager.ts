// `ufw status` and `firewall-cmd --state`, `--list-all` or `--list-ports`: whether it is active,
// and what it opens.
//
//   Status: active
//   public (active)
//     target: default

import { isDefined } from "../../base/collections.ts";
import { anyWord } from "../../base/patterns.ts";
import type { FirewallManager, OpenPorts } from "../../model/facts/host.ts";
import { parseTransport } from "../../net/port.ts";
import type { Format, LineParser, ParseContext } from "../format.ts";
import { wordsOf } from "./fields.ts";
import { readRecords } from "./records.ts";

const UFW_STATUS = /^\s*Status: (in)?active\s*$/;
const FIREWALLD_ON = /^\s*(?:running|[\w-]+ \((?:default, )?active\))\s*$/;
const FIREWALLD_OFF = /^\s*(?:FirewallD is )?not running\s*$/;
const BARE_PORTS = /^[\d-]{1,11}\/(?:tcp|udp)\b/;
const UFW_DETAIL =
  /^\s*(?:To\s+Action\s+From|--\s+------|Logging:|Default:|New profiles:)|\s(?:ALLOW|DENY|REJECT|LIMIT)\s/;
const ZONE_FIELD = anyWord(`
  target interfaces sources services protocols masquerade ports source-ports forward-ports forward
  icmp-block[a-z-]* ingress-priority egress-priority`);
/** A line of `firewall-cmd --list-all`, such as `  masquerade: no`. */
const ZONE_DETAIL = new RegExp(String.raw`^\s*(?:${ZONE_FIELD}:|rich rules:|rule )`);

/** Named services and ufw profiles that open none of the cluster's ports. */
const UNRELATED =
  /^(?:ssh|openssh|dhcpv6-client|cockpit|https?|mdns|dns|ntp|samba-client|nginx|apache)$/i;
const PORT_LIST = /^([\d,:-]+)(?:\/(tcp|udp|sctp))?$/;
const UFW_ALLOW = /\s(?:ALLOW|LIMIT)(?! OUT| FWD)\b/;
const OPENS_MORE =
  /^\s*(?:target: ACCEPT|(?:sources|protocols): *\S|rule |Default: allow \(incoming)/;

/** The ports that one line opens. Undefined when it may let in anything else. */
function portsOpenedBy(text: string): OpenPorts[] | undefined {
  if (OPENS_MORE.test(text)) return undefined;

  const [first = "", ...rest] = wordsOf(text.replace(/^\s*\[ ?\d+\]/, ""));
  const isZoneList = first === "ports:" || first === "services:";
  const words = isZoneList ? rest : UFW_ALLOW.test(text) ? [first] : [];
  const lists = words.filter((word) => !UNRELATED.test(word)).map(parsePortList);
  return lists.every(isDefined) ? lists.flat() : undefined;
}

function parsePortList(word: string): OpenPorts[] | undefined {
  const [, list, protocol = ""] = PORT_LIST.exec(word) ?? [];
  return list?.split(",").map((range) => {
    const [from = 0, to = from] = range.split(/[:-]/).map(Number);
    return { protocol: parseTransport(protocol), from, to };
  });
}

function openManager(context: ParseContext): LineParser {
  let status: FirewallManager | undefined;
  let open: OpenPorts[] | undefined = [];
  let listsPorts = false;
  let heading: string | undefined;
  let zone: FirewallManager["zone"];
  const asksForPorts = context.source.command?.includes("--list-ports");

  function noteZone(text: string): void {
    const [first = "", ...rest] = text.trim().split(/\s+/);
    if (rest.length === 0) return;
    if (FIREWALLD_ON.test(text)) heading = first;
    if (heading && first === "interfaces:") zone ??= { name: heading, interfaces: rest };
  }

  return readRecords(context, "a firewall's status", {
    read(text, at) {
      noteZone(text);
      const ufw = UFW_STATUS.test(text);
      if (ufw || FIREWALLD_ON.test(text) || FIREWALLD_OFF.test(text)) {
        const active = !text.includes("inactive") && !FIREWALLD_OFF.test(text);
        status ??= { kind: "firewall-manager", ...at, tool: ufw ? "ufw" : "firewalld", active };
        return true;
      }
      if (asksForPorts) {
        status ??= { kind: "firewall-manager", ...at, tool: "firewalld", active: true };
      }
      const row = asksForPorts ? `ports: ${text}` : text;
      listsPorts ||= /^\s*(?:ports:|To\s+Action)/.test(row);
      const ports = portsOpenedBy(row);
      if (!ports) open = undefined;
      for (const each of ports ?? []) open?.push(each);
      return true;
    },
    isWhole: () => true,
    finish() {
      const isListed = listsPorts && context.source.completeness === "complete";
      if (status && zone) status = { ...status, zone };
      if (status) context.emit(isListed && open ? { ...status, open } : status);
    },
  });
}

export const firewallManager: Format = {
  id: "firewall-status",
  printedBy([tool, ...options]) {
    if (tool === "ufw") return options[0] === "status";
    return (
      tool === "firewall-cmd" &&
      options.some((word) => /^--(?:state|list-all|list-ports)/.test(word))
    );
  },
  starts(line, following) {
    if (UFW_STATUS.test(line)) return following.some((text) => UFW_DETAIL.test(text));
    return FIREWALLD_ON.test(line) && /^\s*target: /.test(following[0] ?? "");
  },
  continues: (line) =>
    [UFW_STATUS, BARE_PORTS, FIREWALLD_ON, FIREWALLD_OFF, UFW_DETAIL, ZONE_DETAIL].some((shape) =>
      shape.test(line),
    ),
  open: openManager,
};
