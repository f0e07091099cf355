// `lsmod` and /proc/modules.
//
//   Module                  Size  Used by
//   ip_vs                 176128  6 ip_vs_rr,ip_vs_sh
//   ip_vs 176128 6 ip_vs_rr,ip_vs_sh, Live 0x0000000000000000

import type { Format, LineParser, ParseContext } from "../../format.ts";
import { emitListing, readRecords } from "../records.ts";

const HEADER = /^\s*Module\s+Size\s+Used by/;
const MODULE =
  /^\s*([a-zA-Z0-9][\w-]*)\s+\d{3,}\s+(?:-?\d+|-)(?:\s+[\w,[\]-]+(?: (?:Live|Loading|Unloading) .*)?)?\s*$/;
const NETWORK_MODULE = /^\s*(?:ip_vs|nf_conntrack|br_netfilter|nf_nat|ip_set|ip_tables|nf_tables)/;

function openModules(context: ParseContext): LineParser {
  let fromStart = false;

  return readRecords(context, "`lsmod` output", {
    read(text, at) {
      const name = context.intern(MODULE.exec(text)?.[1]);
      if (name) context.emit({ kind: "module", ...at, name });
      const { file, path } = context.source;
      fromStart ||= HEADER.test(text) || (file ?? path).endsWith("proc/modules");
      return name !== undefined || HEADER.test(text);
    },
    isWhole: (text) => MODULE.test(text),
    finish(intact) {
      if (intact && fromStart) emitListing(context, "modules");
    },
  });
}

export const lsmod: Format = {
  id: "lsmod",
  printedBy: (command) => command[0] === "lsmod",
  storedAt: (path) => /(?:^|\/)proc\/modules$/.test(path),
  starts(line) {
    if (HEADER.test(line)) return true;
    return (NETWORK_MODULE.test(line) || line.includes(" Live 0x")) && MODULE.test(line);
  },
  continues: (line) => HEADER.test(line) || MODULE.test(line),
  open: openModules,
};
