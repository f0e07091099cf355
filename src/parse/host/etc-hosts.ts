// /etc/hosts.
//
//   10.0.0.100  api.cluster.example  api

import { parseIp } from "../../net/ip.ts";
import type { Format, LineParser, ParseContext } from "../format.ts";
import { wordsOf } from "./fields.ts";
import { readRecords } from "./records.ts";

const NAME = /^[a-zA-Z][\w.-]*$/;
/** Block lists run to hundreds of thousands of names. */
const KEPT_NAMES = 1000;
const TOO_MANY = `Kept only the first ${KEPT_NAMES} names.`;

function entryWords(text: string): string[] {
  return wordsOf(text.split("#", 1)[0] ?? "");
}

function isEntry(line: string): boolean {
  const [address = "", ...names] = entryWords(line);
  return (
    parseIp(address) !== undefined && names.length > 0 && names.every((name) => NAME.test(name))
  );
}

function openHosts(context: ParseContext): LineParser {
  let count = 0;

  return readRecords(context, "/etc/hosts", {
    read(text, at) {
      const [address, ...names] = entryWords(text);
      const ip = parseIp(address ?? "");
      if (ip === undefined) return address === undefined;

      for (const name of names.map((each) => each.toLowerCase())) {
        if (++count > KEPT_NAMES) context.notice(at.line, TOO_MANY);
        else context.emit({ kind: "hosts-entry", ...at, name: context.intern(name), ip });
      }
      return true;
    },
    isWhole: (text) => entryWords(text).length !== 1,
  });
}

export const etcHosts: Format = {
  id: "etc-hosts",
  printedBy: (command) =>
    /^(?:cat|e?grep)$/.test(command[0] ?? "") && command.at(-1) === "/etc/hosts",
  storedAt: (path) => /(?:^|\/)etc\/?hosts$/.test(path),
  starts: (line) => /^127\.0\.0\.1\s+localhost(?:[\s.]|$)/.test(line),
  continues: (line) => isEntry(line) || line.startsWith("# The following lines"),
  open: openHosts,
};
