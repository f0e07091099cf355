// `netstat`, listing sockets. Those other than TCP, UDP and SCTP are passed over.
//
//   Active Internet connections (servers and established)
//   Proto Recv-Q Send-Q Local Address     Foreign Address   State       PID/Program name
//   tcp        0      0 10.0.0.1:42626    10.0.0.3:6443     ESTABLISHED 1979/haproxy

import { parseTransport } from "../../../net/port.ts";
import type { Format, LineParser, ParseContext } from "../../format.ts";
import { hasOption } from "../fields.ts";
import { readRecords } from "../records.ts";
import { parseSocketAddress, SocketKeeper } from "./sockets.ts";

const INTERNET_HEADER =
  /^\s*(?:Active Internet connections|Proto\s+Recv-Q\s+Send-Q\s+Local Address)/;
const OTHER_SECTION = /^\s*(?:Active \w+ |Proto\s+(?:RefCnt|Destination)|unix\s+\d)/;
const ROW =
  /^\s*(tcp|udp|sctp|raw|udpl)(6?)\s+\d+\s+\d+\s+([^\s:]*:\S+)\s+([^\s:]*:\S+)(?:\s+([A-Z][A-Z_]+\d?))?/;
const STATE =
  /^(?:LISTEN|ESTABLISHED|SYN_SENT|SYN_RECV|FIN_WAIT[12]|TIME_WAIT|CLOSE|CLOSE_WAIT|LAST_ACK|CLOSING)$/;
/** Up to a colon or a space, since sshd and nginx write their titles after their names. */
const PROGRAM = /\s\d+\/([^\s:]+)/;

function stateName(shown: string | undefined, peer: string): string {
  if (peer.endsWith(":*") && shown !== "CLOSE") return "listen";
  return (shown ?? "established")
    .toLowerCase()
    .replace("_", "-")
    .replace(/wait(\d)/, "wait-$1");
}

function openNetstat(context: ParseContext): LineParser {
  const keeper = new SocketKeeper(context);
  let sawHeader = false;
  let inOtherSection = false;
  let linesArePadded = false;

  return readRecords(context, "`netstat` output", {
    read(text, at) {
      const [, name, six, localText = "", peerText = "", shown] = ROW.exec(text) ?? [];
      if (name === undefined) {
        if (INTERNET_HEADER.test(text)) sawHeader = true;
        else inOtherSection ||= OTHER_SECTION.test(text);
        return INTERNET_HEADER.test(text) || inOtherSection;
      }
      linesArePadded ||= text.endsWith(" ");
      const protocol = parseTransport(name);
      if (!protocol) return true;

      const state = context.intern(stateName(shown, peerText));
      const local = parseSocketAddress(localText, six ? 6 : 4);
      const peer = state === "listen" ? undefined : parseSocketAddress(peerText, six ? 6 : 4);
      const process = context.intern(PROGRAM.exec(text)?.[1]);
      if (!local || (state !== "listen" && !peer)) keeper.skipNamed(at.line, state);
      else
        keeper.keep({
          kind: "socket",
          ...at,
          protocol,
          state,
          local,
          peer,
          process,
        });
      return true;
    },
    isWhole(text) {
      const [, name, , , peer = "", state] = ROW.exec(text) ?? [];
      if (name === undefined) return inOtherSection || INTERNET_HEADER.test(text);
      if (linesArePadded && !text.endsWith(" ")) return false;
      return state === undefined ? name !== "tcp" && peer.endsWith("*") : STATE.test(state);
    },
    finish(intact) {
      const { command } = context.source;
      if (intact && sawHeader && command) keeper.emitListings(command);
    },
  });
}

export const netstat: Format = {
  id: "netstat",
  printedBy(command) {
    const other = hasOption(command, "rsig", "--route", "--statistics", "--interfaces", "--groups");
    return command[0] === "netstat" && !other;
  },
  starts: (line) => INTERNET_HEADER.test(line) || ROW.test(line),
  continues: (line) => INTERNET_HEADER.test(line) || ROW.test(line) || OTHER_SECTION.test(line),
  open: openNetstat,
};
