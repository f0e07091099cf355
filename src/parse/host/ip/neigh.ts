// `ip neigh`, with -s, -4, -6 or -j.
//
//   10.244.1.0 dev flannel.1 lladdr b6:1c:e2:a3:37:bc PERMANENT
//   10.0.0.9 dev eth0 FAILED

import { parseIp } from "../../../net/ip.ts";
import type { LineParser, ParseContext } from "../../format.ts";
import { parseMac, wordAfter, wordsOf } from "../fields.ts";
import { type JsonRecord, pairs, type Respelled, scalar, withJson } from "../json.ts";
import { emitListing, readRecords } from "../records.ts";
import { onlyDevice, parseIpCommand, showsIpObject } from "./command.ts";

const STATE = /(?:^| )(PERMANENT|NOARP|REACHABLE|STALE|NONE|INCOMPLETE|DELAY|PROBE|FAILED)(?: |$)/;

function isNeighbourLine(line: string): boolean {
  return STATE.test(line) && parseIp(wordsOf(line)[0] ?? "") !== undefined;
}

function openNeighbours(context: ParseContext): LineParser {
  const command = parseIpCommand(context.source.command);
  const selectors = command?.selectors ?? [];

  return readRecords(context, "`ip neigh` output", {
    read(text, at) {
      const words = wordsOf(text);
      const ip = parseIp(words[0] ?? "");
      const device = context.intern(wordAfter(words, "dev") ?? wordAfter(selectors, "dev"));
      const state = context.intern(STATE.exec(text)?.[1]?.toLowerCase());
      if (ip === undefined || device === undefined || state === undefined) return false;
      const mac = context.intern(parseMac(wordAfter(words, "lladdr")));
      context.emit({ kind: "neighbour", ...at, ip, device, mac, state });
      return true;
    },
    isWhole: isNeighbourLine,
    finish(intact) {
      const device = selectors[0] === "dev" ? onlyDevice(selectors) : undefined;
      if (intact && command && (selectors.length === 0 || device)) {
        emitListing(context, "neighbours", { family: command.family, device });
      }
    },
  });
}

function respellNeighbour(entry: JsonRecord): Respelled[] {
  const text = `${scalar(entry.dst)} ${pairs(entry, "dev", "lladdr")} ${scalar(entry.state)}`;
  return [{ text, field: "dst", value: entry.dst }];
}

const JSON_FORM = { has: ["dst", "state"], lacks: "mac", respell: respellNeighbour };

export const ipNeigh = withJson(JSON_FORM, {
  id: "ip-neigh",
  printedBy: (command) => showsIpObject(command, "neighbour"),
  starts: (line) => line.includes(" dev ") && isNeighbourLine(line),
  continues: isNeighbourLine,
  open: openNeighbours,
});
