// `bridge fdb show`, with -s, -d or -j.
//
//   b6:1c:e2:a3:37:bc dev flannel.1 dst 10.0.0.3 self permanent
//   7a:19:8f:de:15:0e dev veth1 master cni0

import type { LineParser, ParseContext } from "../../format.ts";
import { abbreviates, ipAfter, parseMac, wordAfter, wordsOf } from "../fields.ts";
import { type JsonRecord, pairs, type Respelled, scalar, withJson } from "../json.ts";
import { emitListing, readRecords } from "../records.ts";

const ENTRY = /^\s*(?:[0-9a-f]{2}:){3,15}[0-9a-f]{2} (?:dev|dst|vlan|master|self) /;

/** What follows `bridge OBJECT show`, or undefined for any other command. */
export function bridgeSelectors(command: readonly string[], object: string): string[] | undefined {
  const [tool, shown, verb = "show", ...selectors] = command.filter((word) => word[0] !== "-");
  const shows = abbreviates(verb, "show") || abbreviates(verb, "list");
  return tool === "bridge" && abbreviates(shown, object) && shows ? selectors : undefined;
}

function openFdb(context: ParseContext): LineParser {
  const selectors = bridgeSelectors(context.source.command ?? [], "fdb");
  const onlyOn = wordAfter(selectors ?? [], "dev", "brport");
  const masters = new Set<string | undefined>();

  return readRecords(context, "`bridge fdb` output", {
    read(text, at) {
      const words = wordsOf(text);
      const device = wordAfter(words, "dev") ?? onlyOn;
      const destination = ipAfter(words, "dst");
      if (!ENTRY.test(text) || !device) return false;
      if (words.includes("dst") && destination === undefined) return false;

      const mac = parseMac(words[0]);
      // Every device lists its multicast groups, which say nothing of where unicast goes.
      const multicast = /^.[13579bdf]/.test(mac ?? "") && destination === undefined;
      if (mac === undefined || multicast) return true;

      const master = context.intern(wordAfter(words, "master"));
      masters.add(master);
      context.emit({
        kind: "fdb-entry",
        ...at,
        mac: context.intern(mac),
        device: context.intern(device),
        destination,
        master,
        permanent: words.includes("permanent"),
      });
      return true;
    },
    isWhole(text) {
      const [key, last = ""] = wordsOf(text).slice(-2);
      return last === "permanent" || last === "static" || (key === "master" && masters.has(last));
    },
    finish(intact) {
      if (intact && selectors?.length === (onlyOn ? 2 : 0)) {
        emitListing(context, "fdb", { device: onlyOn });
      }
    },
  });
}

function respellEntry(entry: JsonRecord): Respelled[] {
  const where = pairs(entry, "ifname:dev", "dst", "master");
  const text = `${scalar(entry.mac)} ${where} ${scalar(entry.flags)} ${scalar(entry.state)}`;
  return [{ text, field: "mac", value: entry.mac }];
}

const JSON_FORM = { has: ["mac", "ifname"], respell: respellEntry };

export const bridgeFdb = withJson(JSON_FORM, {
  id: "bridge-fdb",
  printedBy: (command) => bridgeSelectors(command, "fdb") !== undefined,
  starts: (line) => ENTRY.test(line),
  continues: (line) => ENTRY.test(line),
  open: openFdb,
});
