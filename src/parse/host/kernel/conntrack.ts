// `conntrack -L` (plain or extended), -C and -S, and /proc/net/nf_conntrack.
//
//   udp 17 29 src=10.244.1.5 dst=10.96.0.10 sport=4000 dport=53 [UNREPLIED] src=10.244.0.3 dst=10.244.1.5 sport=53 dport=4000 use=1
//   cpu=0 found=0 invalid=2 insert=0 insert_failed=0 drop=0 early_drop=0

import type { ConntrackEntry } from "../../../model/facts/host.ts";
import type { Located } from "../../../model/facts/source.ts";
import { parseIp } from "../../../net/ip.ts";
import { type IpPort, parsePort, parseTransport, sameIpPort } from "../../../net/port.ts";
import type { Format, ParseContext } from "../../format.ts";
import { hasOption } from "../fields.ts";
import { emitListing, type RecordReader, readRecords } from "../records.ts";

const ENTRY =
  /^\s*(?:\[\w+\]\s+)?(?:ipv[46]\s+\d+\s+)?([a-z][a-z0-9]*)\s+\d+\s+(?:\d+\s+)?(?:([A-Z_2]+)\s+)?src=/;
const TUPLE = / src=(\S+) dst=(\S+) sport=(\d+) dport=(\d+)/g;
const STATISTICS = /^\s*cpu=\d+\s/;
const COUNT = /^\s*(\d{1,10})(?: \/proc\/net\/nf_conntrack)?\s*$/;
/** Command lines that count every entry, and nothing else. */
const COUNTS_LINES = new Set([
  "conntrack -L | wc -l",
  "cat /proc/net/nf_conntrack | wc -l",
  "wc -l /proc/net/nf_conntrack",
]);
const REMARK = /^(?:conntrack v\d|\*\*\* Output of )/;
const KEPT_FOR_EACH_PATH = 2;
const KEPT_FLOWS = { udp: 1000, tcp: 200, sctp: 200 };

function ipPort(ipText = "", portText = ""): IpPort | undefined {
  const ip = parseIp(ipText);
  const port = parsePort(portText);
  return ip === undefined || port === undefined ? undefined : { ip, port };
}

function parseTuple(match: RegExpMatchArray | undefined): ConntrackEntry["original"] | undefined {
  const from = ipPort(match?.[1], match?.[3]);
  const to = ipPort(match?.[2], match?.[4]);
  return from && to && { from, to };
}

class ConntrackReader implements RecordReader {
  readonly #context: ParseContext;
  readonly #keptByPath = new Map<string, number>();
  readonly #kept = { udp: 0, tcp: 0, sctp: 0 };
  #statistics: (Located & { drop: number; earlyDrop: number; insertFailed: number }) | undefined;
  #overflowed = false;

  constructor(context: ParseContext) {
    this.#context = context;
  }

  read(text: string, at: Located): boolean {
    const [, name, state] = ENTRY.exec(text) ?? [];
    if (name !== undefined) return this.#readEntry(text, name, state, at);
    if (STATISTICS.test(text)) return this.#readStatistics(text, at);
    if (!this.#isCount(text)) return REMARK.test(text);

    const key = "net.netfilter.nf_conntrack_count";
    this.#context.emit({ kind: "sysctl", ...at, key, value: COUNT.exec(text)?.[1] ?? null });
    return true;
  }

  #isCount(text: string): boolean {
    const { command = [], filters = [] } = this.#context.source;
    if (!COUNT.test(text)) return false;
    const pipeline = [command, ...filters].map((words) => words.join(" ")).join(" | ");
    return hasOption(command, "C", "--count") || COUNTS_LINES.has(pipeline);
  }

  #readEntry(text: string, name: string, state: string | undefined, at: Located): boolean {
    const protocol = parseTransport(name);
    if (!protocol) return true;
    const [first, second] = text.matchAll(TUPLE);
    const original = parseTuple(first);
    const reply = parseTuple(second);
    if (!original || !reply) return false;
    if (protocol !== "udp" && sameIpPort(original.to, reply.from)) return true;

    const path = `${protocol} ${original.to.ip} ${original.to.port} ${reply.from.ip} ${reply.from.port}`;
    const keptOfPath = this.#keptByPath.get(path) ?? 0;
    if (keptOfPath >= KEPT_FOR_EACH_PATH) return true;
    if (this.#kept[protocol]++ >= KEPT_FLOWS[protocol]) {
      this.#overflowed = true;
      this.#context.notice(at.line, `Kept only ${KEPT_FLOWS[protocol]} ${protocol} flows.`);
      return true;
    }
    this.#keptByPath.set(path, keptOfPath + 1);
    this.#context.emit({
      kind: "conntrack-entry",
      ...at,
      protocol,
      original,
      reply,
      unreplied: text.includes("[UNREPLIED]"),
      state: this.#context.intern(state),
    });
    return true;
  }

  #readStatistics(text: string, at: Located): boolean {
    const counter = (pattern: RegExp): number => Number(pattern.exec(text)?.[1] ?? 0);
    this.#statistics ??= { ...at, drop: 0, earlyDrop: 0, insertFailed: 0 };
    this.#statistics.drop += counter(/\sdrop=(\d+)/);
    this.#statistics.earlyDrop += counter(/\searly_drop=(\d+)/);
    this.#statistics.insertFailed += counter(/\sinsert_failed=(\d+)/);
    return true;
  }

  isWhole(text: string): boolean {
    return / (?:use|error)=\d/.test(text) || REMARK.test(text) || this.#isCount(text);
  }

  finish(intact: boolean): void {
    if (this.#statistics) this.#context.emit({ kind: "conntrack-stats", ...this.#statistics });
    const [tool, ...options] = this.#context.source.command ?? [];
    const unfiltered = options.every((word) => /^(?:-L|--dump|-o|--output|extended)$/.test(word));
    if (intact && !this.#overflowed && tool === "conntrack" && unfiltered) {
      // Releases before 1.4.6 list only IPv4 unless asked.
      emitListing(this.#context, "conntrack", { family: 4 });
    }
  }
}

export const conntrack: Format = {
  id: "conntrack",
  printedBy: (command) =>
    (command[0] === "conntrack" && hasOption(command, "LCS", "--dump", "--count", "--stats")) ||
    COUNTS_LINES.has(command.join(" ")),
  storedAt: (path) => /(?:^|\/)proc\/net\/nf_conntrack$/.test(path),
  starts: (line) => ENTRY.test(line) || (STATISTICS.test(line) && line.includes("insert_failed=")),
  continues: (line) => [ENTRY, STATISTICS, REMARK, COUNT].some((shape) => shape.test(line)),
  open: (context) => readRecords(context, "`conntrack` output", new ConntrackReader(context)),
};
