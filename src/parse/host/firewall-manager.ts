// `ufw status` and `firewall-cmd --state` or `--list-all`: only whether the tool is active.
//
//   Status: active
//   public (active)
//     target: default

import type { Format, LineParser, ParseContext } from "../format.ts";
import { readRecords } from "./records.ts";

const UFW_STATUS = /^\s*Status: (in)?active\s*$/;
const FIREWALLD_ON = /^\s*(?:running|[\w-]+ \((?:default, )?active\))\s*$/;
const FIREWALLD_OFF = /^\s*(?:FirewallD is )?not running\s*$/;
const UFW_DETAIL =
  /^\s*(?:To\s+Action\s+From|--\s+------|Logging:|Default:|New profiles:)|\s(?:ALLOW|DENY|REJECT|LIMIT)\s/;
const ZONE_DETAIL =
  /^\s*(?:(?:target|interfaces|sources|services|protocols|masquerade|rich rules|(?:source-|forward-)?ports|forward|icmp-block[a-z-]*|(?:in|e)gress-priority):|rule )/;

function openManager(context: ParseContext): LineParser {
  let stated = false;

  return readRecords(context, "a firewall's status", {
    read(text, at) {
      const ufw = UFW_STATUS.test(text);
      if (!ufw && !FIREWALLD_ON.test(text) && !FIREWALLD_OFF.test(text)) {
        context.notice(
          at.line,
          "Zones and allowed ports are not read here: send `iptables-save` or `nft list ruleset`.",
        );
      } else if (!stated) {
        stated = true;
        const active = !text.includes("inactive") && !FIREWALLD_OFF.test(text);
        context.emit({ kind: "firewall-manager", ...at, tool: ufw ? "ufw" : "firewalld", active });
      }
      return true;
    },
    isWhole: () => true,
  });
}

export const firewallManager: Format = {
  id: "firewall-status",
  printedBy([tool, ...options]) {
    if (tool === "ufw") return options[0] === "status";
    return tool === "firewall-cmd" && options.some((word) => /^--(?:state|list-all)/.test(word));
  },
  starts(line, following) {
    if (UFW_STATUS.test(line)) return following.some((text) => UFW_DETAIL.test(text));
    return FIREWALLD_ON.test(line) && /^\s*target: /.test(following[0] ?? "");
  },
  continues: (line) =>
    [UFW_STATUS, FIREWALLD_ON, FIREWALLD_OFF, UFW_DETAIL, ZONE_DETAIL].some((shape) =>
      shape.test(line),
    ),
  open: openManager,
};
