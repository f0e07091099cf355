// `ipvsadm -L`, with or without -n, with --stats, --rate and the like, and /proc/net/ip_vs.
//
//   IP Virtual Server version 1.2.1 (size=4096)
//   Prot LocalAddress:Port Scheduler Flags
//     -> RemoteAddress:Port           Forward Weight ActiveConn InActConn
//   TCP  10.96.0.1:443 rr persistent 10800
//     -> 10.0.0.1:6443                Masq    1      3          0
//   TCP  0A600001:01BB rr                                              (/proc/net/ip_vs)

import type { Excerpt } from "../../../model/facts/excerpt.ts";
import {
  type NamedRealServer,
  type RealServer,
  type VirtualServer,
  virtualServerKey,
} from "../../../model/facts/host.ts";
import type { Located } from "../../../model/facts/source.ts";
import { parseTransport, sameIpPort } from "../../../net/port.ts";
import { detach, type Format, type ParseContext } from "../../format.ts";
import { numberAfter, parseCount, wordsOf } from "../fields.ts";
import { emitListing, type RecordReader, readRecords } from "../records.ts";
import {
  namesOneService,
  parseServerAddress,
  SCHEDULER,
  serviceOption,
  splitHostPort,
  unbundled,
} from "./address.ts";
import { IpvsRuleReader, isIpvsRule, type VirtualServerHead } from "./ipvsadm-save.ts";

const BANNER = /^\s*IP Virtual Server version /;
const COLUMNS = /^\s*(?:Prot LocalAddress:Port|-> RemoteAddress:Port)/;
const SERVICE = /^\s*(?:(?:TCP|UDP|SCTP)\s+\S+:\S+|FWM\s+[0-9A-F]+)(?:\s|$)/;
const REAL_SERVER = /^\s*->\s+\S+\s+(?:Masq|Route|Tunnel|Local|\d)/;
const NO_SUCH_SERVICE = /^\s*(?:No such service|Memory allocation problem)\s*$/;
const OTHER_LISTINGS = [
  "-c",
  "--connection",
  "--timeout",
  "--daemon",
  "-h",
  "--help",
  "-v",
  "--version",
];
const FORWARDS = new Map<string | undefined, RealServer["forward"]>([
  ["Masq", "masq"],
  ["Route", "route"],
  ["Tunnel", "tunnel"],
  ["Local", "local"],
]);

/**
 * The kernel hands out /proc/net/ip_vs a page at a time, and skips services between pages when
 * another network namespace has some too. Output this long may have needed a second page.
 */
const TRUSTED_PROC_BYTES = 3000;

interface OpenService {
  readonly head: VirtualServerHead;
  readonly servers: RealServer[];
  readonly named: NamedRealServer[];
  damaged: boolean;
}

class IpvsReader implements RecordReader {
  readonly #context: ParseContext;
  readonly #options: readonly string[];
  readonly #asked: VirtualServer["match"] | undefined;
  readonly #excerpt: Excerpt;
  readonly #rules: IpvsRuleReader;
  #open: OpenService | undefined;
  #sawBanner = false;
  #sawColumns = false;
  #sawAnswer = false;
  #fromProc = false;
  #hidesServices = false;
  #linesSinceGap = 0;
  #columnCount = 0;
  #bytes = 0;

  constructor(context: ParseContext) {
    this.#context = context;
    this.#options = unbundled(context.source.command ?? []);
    this.#asked = serviceOption(this.#options);
    this.#excerpt = context.source.excerpt;
    this.#rules = new IpvsRuleReader(context);
  }

  read(text: string, at: Located): boolean {
    this.#linesSinceGap++;
    this.#bytes += text.length + 1;
    const words = wordsOf(text);
    if (words[0] === "->" && REAL_SERVER.test(text)) return this.#readRealServer(words, at);
    if (SERVICE.test(text)) return this.#readService(words, at);
    if (isIpvsRule(text)) return this.#rules.read(words, at);

    if (BANNER.test(text) || COLUMNS.test(text) || NO_SUCH_SERVICE.test(text)) {
      this.#close(this.#excerpt.contiguous);
      this.#sawBanner ||= BANNER.test(text);
      this.#sawColumns ||= text.includes("RemoteAddress:Port");
      this.#sawAnswer ||= NO_SUCH_SERVICE.test(text) && this.#asked !== undefined;
      return true;
    }
    // It may have been a service's line, so what follows cannot be given to the one before.
    if (words[0] !== "->") this.#close(false);
    else if (this.#open) this.#open.damaged = true;
    return false;
  }

  #readService(words: readonly string[], at: Located): boolean {
    this.#close(this.#excerpt.contiguous);
    this.#sawAnswer = true;
    const match = this.#matchOf(words) ?? this.#asked;
    if (!match) {
      this.#hidesServices = true;
      this.#context.notice(
        at.line,
        "Skipped a virtual server shown by name or masked: use `ipvsadm -Ln`.",
      );
      return true;
    }
    const scheduler = words.slice(2, 4).find((word) => SCHEDULER.test(word));
    const head = {
      ...at,
      match,
      scheduler: this.#context.intern(scheduler),
      // /proc counts the timeout in ticks of a clock whose rate it does not tell.
      persistence: this.#fromProc ? persistenceFromTicks(words) : numberAfter(words, "persistent"),
    };
    this.#open = { head, servers: [], named: [], damaged: false };
    return true;
  }

  #matchOf([kind = "", address = "", next]: readonly string[]): VirtualServer["match"] | undefined {
    const { file = "", command = [] } = this.#context.source;
    this.#fromProc ||=
      /^[0-9A-F]{8}(?::[0-9A-F]{4})?$/.test(address) && (kind !== "FWM" || address[0] === "0");
    this.#fromProc ||= [file, ...command].some((word) => word.endsWith("net/ip_vs"));

    const protocol = parseTransport(kind);
    if (protocol) {
      const parsed = parseServerAddress(address, this.#fromProc);
      return parsed && { protocol, ip: parsed.ip, port: parsed.port };
    }
    const mark = Number.parseInt(address, this.#fromProc ? 16 : 10);
    return Number.isNaN(mark) ? undefined : { mark, family: next === "IPv6" ? 6 : 4 };
  }

  #readRealServer(words: readonly string[], at: Located): boolean {
    const [, text = "", method] = words;
    const forward = FORWARDS.get(method);
    const [weight, active, inactive] = forward ? words.slice(-3).map(parseCount) : [];
    const address = parseServerAddress(text, this.#fromProc);
    const open = this.#open;
    this.#columnCount = words.length;

    if (!open || (address && !this.#belongsTo(open, address))) {
      this.#context.notice(at.line, "Skipped a real server whose virtual server is not shown.");
      this.#close(false);
    } else if (address) {
      const { source, line } = at;
      const counted = forward !== undefined && words.length < 6;
      open.servers.push({
        source,
        line,
        ip: address.ip,
        port: address.port,
        forward,
        weight: counted ? parseCount(words[3]) : weight,
        active: counted ? undefined : active,
        inactive: counted ? undefined : inactive,
      });
    } else {
      const { host, port } = splitHostPort(text);
      this.#context.notice(at.line, "A real server is shown by name or masked: use `ipvsadm -Ln`.");
      open.named.push({ ...at, host: detach(host), port, weight });
    }
    return true;
  }

  /** A plain grep drops services' lines, so only a shared port ties a server to the line above. */
  #belongsTo(
    { head, servers }: OpenService,
    address: { ip: RealServer["ip"]; port: number },
  ): boolean {
    if (this.#excerpt.contiguous || this.#asked) return true;
    const samePort = "port" in head.match && head.match.port === address.port;
    return samePort && !servers.slice(0, 50).some((server) => sameIpPort(server, address));
  }

  #close(reachedItsEnd: boolean): void {
    const open = this.#open;
    this.#open = undefined;
    if (!open) return;
    const whole = reachedItsEnd && !open.damaged && open.named.length === 0;
    const { head, servers: realServers, named } = open;
    const namedServers = named.length > 0 ? named : undefined;
    this.#context.emit({ kind: "virtual-server", ...head, whole, realServers, namedServers });
  }

  isWhole(text: string): boolean {
    const words = wordsOf(text);
    if (isIpvsRule(text)) return this.#rules.isWhole(words);
    if (REAL_SERVER.test(text)) return words.length >= Math.max(6, Math.min(this.#columnCount, 7));
    if (!SERVICE.test(text))
      return NO_SUCH_SERVICE.test(text) || /(?:InActConn|RemoteAddress:Port)$/.test(text.trimEnd());
    return (
      SCHEDULER.test(words.at(-1) ?? "") ||
      text.trimEnd().endsWith(" persistent 10800") ||
      words.length >= 7
    );
  }

  gap(): void {
    this.#close(false);
    this.#linesSinceGap = 0;
  }

  finish(intact: boolean): void {
    const { source } = this.#context;
    const fromStart = source.command !== undefined || this.#sawColumns;
    const toTheEnd = source.completeness === "complete" && fromStart;
    const { linesAfter } = this.#excerpt;
    // grep prints fewer lines than it was asked for only when its input ends.
    const inputEnded = source.completeness === "filtered" && this.#linesSinceGap <= linesAfter;
    this.#close(toTheEnd || inputEnded);
    const listedRules = this.#rules.finish(intact);

    if (this.#fromProc && this.#bytes > TRUSTED_PROC_BYTES) {
      const message = "A long /proc/net/ip_vs can leave out virtual servers: use `ipvsadm -Ln`.";
      this.#context.notice(source.line, message);
    } else if (intact && !this.#hidesServices) {
      this.#emitListing(listedRules);
    }
  }

  #emitListing(listedRules: boolean): void {
    const { source } = this.#context;
    if (this.#asked && this.#sawAnswer) {
      emitListing(this.#context, "virtual-servers", {
        virtualServer: virtualServerKey(this.#asked),
      });
    } else if (!namesOneService(this.#options)) {
      const headed = this.#sawBanner && this.#sawColumns;
      const answered = source.command !== undefined && this.#sawAnswer;
      if (headed || answered || listedRules) emitListing(this.#context, "virtual-servers");
    }
  }
}

/** Kubernetes's default of three hours is recognised at each usual clock rate; 250 Hz is assumed. */
function persistenceFromTicks(words: readonly string[]): number | undefined {
  const ticks = numberAfter(words, "persistent");
  if (ticks === undefined) return undefined;
  const rate = [100, 300, 1000].find((hertz) => ticks === 10800 * hertz) ?? 250;
  return Math.round(ticks / rate);
}

function startsIpvs(line: string): boolean {
  if (BANNER.test(line) || COLUMNS.test(line) || isIpvsRule(line)) return true;
  if (SERVICE.test(line))
    return wordsOf(line)
      .slice(2, 4)
      .some((word) => SCHEDULER.test(word));
  return REAL_SERVER.test(line) && FORWARDS.has(wordsOf(line)[2]);
}

export const ipvsadm: Format = {
  id: "ipvsadm",
  printedBy(command) {
    if (command[0] === "ipvsadm-save") return true;
    const options = unbundled(command);
    const lists = ["-L", "-l", "--list", "-S", "--save"].some((name) => options.includes(name));
    const bare = options.every((word) => word === "ipvsadm" || word === "-n");
    const other = OTHER_LISTINGS.some((name) => options.includes(name));
    return command[0] === "ipvsadm" && (lists || bare) && !other;
  },
  storedAt: (path) => /(?:^|\/)(?:proc\/net\/ip_vs|sysconfig\/ipvsadm|ipvsadm\.rules)$/.test(path),
  starts: startsIpvs,
  continues(line) {
    const shapes = [BANNER, COLUMNS, SERVICE, REAL_SERVER, NO_SUCH_SERVICE];
    return shapes.some((shape) => shape.test(line)) || isIpvsRule(line);
  },
  open: (context) => readRecords(context, "`ipvsadm` output", new IpvsReader(context)),
};
