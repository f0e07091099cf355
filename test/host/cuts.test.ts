import { describe, expect, it } from "vitest";
import { plain, read } from "./read.ts";
import { SAMPLES } from "./samples.ts";

/** Whether all that `part` states is stated alike by `whole`. A list may end early. */
function statedBy(part, whole) {
  if (typeof part !== "object" || part === null) return part === whole;
  return Object.entries(part).every(([key, value]) => statedBy(value, whole?.[key]));
}

/** Cuts that leave a line which the tool could have printed, with nothing before it to tell. */
const UNDECIDABLE = /-w 10?$/;

describe.each(Object.entries(SAMPLES))("%s", { timeout: 30_000 }, (command, text) => {
  const clean = read(command);

  it("is read without a notice", () => {
    expect(clean.notices).toEqual([]);
    expect(clean.facts).not.toEqual([]);
  });

  it("is recognised without its command, to its last line", () => {
    expect(read("", text).format).toBe(clean.format);
    const lines = text.trimEnd().split("\n");
    expect(lines.filter((line) => !clean.format.continues(line))).toEqual([]);
  });

  it.each([
    ["its final newline", text.slice(0, -1)],
    ["any trailing space", text.replace(/ +$/gm, "").trimEnd()],
  ])("gives the same without %s", (_, saved) => {
    const { facts, notices, source } = read(command, saved);
    expect([plain(facts), notices, source.completeness]).toEqual([
      plain(clean.facts),
      [],
      "complete",
    ]);
  });

  it("yields no wrong fact wherever it is cut", () => {
    // The counts of connections, and whether more follows, are all that a cut may change.
    const stated = (facts) =>
      plain(
        facts.filter(({ kind }) => kind !== "listing"),
        "inactive",
        "whole",
      );
    const whole = stated(clean.facts);
    const wrong = [];
    for (let length = 1; length < text.length; length++) {
      const cut = text.slice(0, length);
      const facts = stated(read(command, cut).facts);
      if (!facts.every((fact) => whole.some((known) => statedBy(fact, known))))
        wrong.push(cut.slice(-30));
    }
    expect(wrong.filter((end) => !UNDECIDABLE.test(end))).toEqual([]);
  });
});

describe("a cut", () => {
  const until = (command, end) =>
    SAMPLES[command].slice(0, SAMPLES[command].indexOf(end) + end.length);

  it.each([
    ["ip -d addr", "scope global kube-ip"],
    ["ip -d addr", "dstport 84"],
    ["ip route show table all", "dev flan"],
    ["ip route show table all", "blackhole 10.244.3.0/26 proto bird \n"],
    ["ip route show table all", "10.244.2.0/24 proto bird \n"],
    ["ip rule", "lookup 20"],
    ["ipvsadm -Ln", "-> 192.168.0.11:64"],
    ["ss -tunap", "10.0.0.11:1644"],
  ])("in `%s` after %j is marked and reported", (command, end) => {
    const { source, notices } = read(command, until(command, end));
    expect(source.completeness).toBe("truncated");
    expect(notices).not.toEqual([]);
  });

  it("leaves the virtual servers before it whole", () => {
    const servers = read("ipvsadm -Ln", until("ipvsadm -Ln", "-> 10.0.0.1")).of("virtual-server");
    expect(servers.map(({ whole }) => whole)).toEqual([true, true, false]);
  });
});
