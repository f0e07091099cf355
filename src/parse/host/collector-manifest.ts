// The manifest.txt that deadhop's collector writes for each host, the cluster and an ssh run.
//
//   # deadhop collector 1
//   time: 2026-03-02T09:15:00Z
//   hostname: worker-1
//   missing: ipset.txt: ipset is not installed
//   same-machine: 10.0.0.1 reached the same machine as 10.0.0.2 (worker-1)

import { detach, type Format, type LineParser, type ParseContext } from "../format.ts";
import { readRecords } from "./records.ts";

const TITLE = /^# deadhop collector \d/;
const ENTRY =
  /^(time|hostname|kernel|machine-id|instance|captured|unused|reached|missing|unreachable|same-machine|warning): ?(.*)/;
const LONGEST_NOTICE = 300;
const NOTICES = new Map<string, (detail: string) => string>([
  ["missing", (detail) => `The collector could not capture ${detail}`],
  ["unreachable", (detail) => `The collector could not reach ${detail}`],
  ["warning", (detail) => `The collector was ${detail}`],
  [
    "same-machine",
    (detail) => `Over ssh, ${detail}. If these are two nodes, one holds the other's address.`,
  ],
]);

function openManifest(context: ParseContext): LineParser {
  const problems = new Map<string, { line: number; message: string }>();

  return readRecords(context, "the collector's manifest", {
    read(text, at) {
      const [, key, rest = ""] = ENTRY.exec(text) ?? [];
      if (key === undefined) return TITLE.test(text);
      const value = detach(rest.trim().slice(0, LONGEST_NOTICE));
      if (value === "") return true;

      const describe = NOTICES.get(key);
      const subject = value.split(": ", 1)[0] ?? "";
      if (describe) problems.set(subject, { line: at.line, message: describe(value) });
      // A command that failed may be followed by another spelling that works.
      if (key === "captured") problems.delete(subject);
      if (key === "time") context.source.capturedAt = Date.parse(value) || undefined;
      if (key === "hostname") context.emit({ kind: "host-identity", ...at, hostname: value });
      if (key === "kernel") context.emit({ kind: "host-identity", ...at, kernel: value });
      if (key === "machine-id") context.emit({ kind: "host-identity", ...at, machineId: value });
      return true;
    },
    isWhole: (text) => ENTRY.test(text),
    finish() {
      for (const { line, message } of problems.values()) context.notice(line, message);
    },
  });
}

export const collectorManifest: Format = {
  id: "collector-manifest",
  starts: (line) => TITLE.test(line),
  continues: (line) => TITLE.test(line) || ENTRY.test(line),
  open: openManifest,
};
