import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, it, vi } from "vitest";
import { locateEvidence } from "../../src/cli/inputs.ts";
import { toJson } from "../../src/cli/output.ts";
import { createProgress } from "../../src/cli/progress.ts";
import { fails } from "../../src/cli/threshold.ts";
import { analyze, InputError, TraceRequestError, trace } from "../../src/index.ts";
import { limitsFrom, parseLimit } from "../../src/runtime/limits.ts";
import { EXAMPLE, folderWith } from "./process.ts";

afterEach(() => vi.useRealTimers());

it.each([
  ["error", [{ severity: "critical" }], false, true],
  ["error", [{ severity: "warning" }], true, false],
  ["warning", [{ severity: "warning" }], false, true],
  ["error", [{ severity: "critical", muted: { reason: "known" } }], false, false],
  ["inconclusive", [], true, true],
  ["inconclusive", [{ severity: "warning" }], false, true],
  ["inconclusive", [{ severity: "info" }], false, false],
  ["never", [{ severity: "critical" }], true, false],
])(
  "--fail-on %s with %j (inconclusive: %s) fails: %s",
  (level, findings, inconclusive, expected) => {
    expect(fails(level, findings, inconclusive)).toBe(expected);
  },
);

it("reads limits with units, and names the setting that is wrong", () => {
  const environment = {
    DEADHOP_LIMIT_UPLOAD_BYTES: "1.5GiB",
    DEADHOP_LIMIT_ENTRIES: "20",
    DEADHOP_LIMIT_NESTING: "",
  };

  expect(limitsFrom(environment)).toEqual({ uploadBytes: 1.5 * 2 ** 30, entries: 20 });
  expect(parseLimit("lineBytes=2k")).toEqual({ lineBytes: 2048 });
  expect(() => limitsFrom({ DEADHOP_LIMIT_ENTRIES: "many" })).toThrow("DEADHOP_LIMIT_ENTRIES");
  expect(() => parseLimit("size=1")).toThrow("uploadBytes");
});

it.each([
  [true, "\r\u001b[Kstill going\r\u001b[K"],
  [false, ""],
])("shows progress only on long work and on a terminal (%s)", (isTTY, expected) => {
  vi.useFakeTimers();
  let written = "";
  const progress = createProgress({ isTTY, write: (text) => (written += text) });

  progress.show(() => "too early");
  vi.advanceTimersByTime(1000);
  progress.show(() => "still going");
  progress.show(() => "too soon again");
  progress.clear();

  expect(written).toBe(expected);
});

it("finds the file behind an evidence path, and none outside what was given", () => {
  const root = folderWith({ "a/n1/ip.txt": "", "a/n2/ip.txt": "", "other.txt": "" });
  const [n1, n2] = [join(root, "a/n1"), join(root, "a/n2")];

  expect(locateEvidence([join(root, "a")], "n2/ip.txt")).toBe(join(n2, "ip.txt"));
  expect(locateEvidence([n1, n2], "n2/ip.txt")).toBe(join(n2, "ip.txt"));
  expect(locateEvidence([join(n1, "ip.txt")], "ip.txt")).toBe(join(n1, "ip.txt"));
  expect(locateEvidence([n1], "../../other.txt")).toBeUndefined();
  expect(locateEvidence([EXAMPLE], "cluster/nodes.yaml")).toBeUndefined();
});

it("escapes in JSON the controls that a terminal would obey", () => {
  expect(toJson("\u009b2J")).toBe('"\\u009b2J"\n');
});

describe("the library", () => {
  it("takes a path, bytes or text", async () => {
    const { findings } = await analyze(EXAMPLE);
    expect(findings[0].rule).toBe("ipvs-node-ip-captured");
    expect((await analyze(readFileSync(EXAMPLE))).findings).toEqual(findings);

    const { sources } = await analyze([
      { name: "n1/sysctl.txt", text: "net.ipv4.ip_forward = 1\n" },
    ]);
    expect(sources).toMatchObject([{ path: "n1/sysctl.txt" }]);
  });

  it("traces", async () => {
    const { outcome } = await trace(EXAMPLE, { from: "node:node1", to: "10.8.235.29:9" });
    expect(outcome).toBe("refused");
  });

  it("throws errors that a caller can tell apart", async () => {
    await expect(analyze({ text: "" })).rejects.toThrow(InputError);
    await expect(analyze("$ ip a\n1: lo")).rejects.toThrow("{ text }");
    await expect(trace(EXAMPLE, { from: "nowhere", to: "x" })).rejects.toThrow(TraceRequestError);
  });
});
