// Damaged input must never make a parser throw or hang. For a longer run, with a new seed:
//   FUZZ_RUNS=20000 FUZZ_SEED=2 npx vitest run test/fuzz

import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { formats } from "../../src/parse/index.ts";
import { SAMPLES } from "../host/samples.ts";
import { parseWith } from "../support/parse.ts";

const numRuns = Number(process.env.FUZZ_RUNS ?? 150);
const seed = Number(process.env.FUZZ_SEED ?? 1);
/** Long enough that a step quadratic in a line's length would outlast the test's time limit. */
const LONG_LINE = 150_000;

const stored = readFileSync("test/fixtures/format-samples.txt", "utf8")
  .split(/^==> /m)
  .slice(1)
  .map((section) => {
    const headingEnd = section.indexOf("\n");
    const [id, ...command] = section.slice(0, headingEnd).split(" ");
    return { id, command, text: section.slice(headingEnd + 1) };
  });
const typed = Object.entries(SAMPLES).map(([line, text]) => {
  const command = line.split(" ");
  const printed = formats.find((format) => format.printedBy?.(command));
  const format = printed ?? formats.find((known) => known.starts(text.split("\n")[0], []));
  return { id: format.id, command, text };
});
const samples = [...stored, ...typed];

const ODD_WORDS =
  `__proto__ constructor null -1 4294967296 99999999999999999999 0x 1e999 :: [ ] { } " ' \\ ! # ; , : = /
  - -> * ... <none> 10.x.x.x 10.0.0.256 0.0.0.0/33 ::/129 [::1]:0 &a *a | é \0`.split(/\s+/);
const position = fc.noBias(fc.nat());
const insertion = fc.oneof(
  fc.constantFrom(...ODD_WORDS, "", "\n", "\t", "\n  "),
  fc.string({ maxLength: 4 }),
);
const mutation = fc.record({
  how: fc.constantFrom("cut", "skip", "insert", "replace-word", "drop-line", "move-line"),
  at: position,
  other: position,
  word: insertion,
});

function mutate(text, { how, at, other, word }) {
  const offset = at % (text.length + 1);
  if (how === "cut") return text.slice(0, offset);
  if (how === "skip") return text.slice(offset);
  if (how === "insert") return text.slice(0, offset) + word + text.slice(offset + (other % 3));
  if (how === "replace-word") {
    const pieces = text.split(/(\s+)/);
    return pieces.with((2 * at) % pieces.length, word).join("");
  }
  const lines = text.split("\n");
  const [line] = lines.splice(at % lines.length, 1);
  return (how === "drop-line" ? lines : lines.toSpliced(other % (lines.length + 1), 0, line)).join(
    "\n",
  );
}

/** Some facts are parsed only when they are looked into. */
function lookInto(fact) {
  if (fact.kind === "firewall-table") return [...fact.chains()].map(({ rules }) => rules);
  return fact.kind === "ipset" ? [...fact.elements()] : { ...fact };
}

function exercise(format, text, options) {
  const lines = text.split("\n");
  for (const [index, line] of lines.entries()) {
    format.starts(line, lines.slice(index + 1, index + 4));
    format.continues(line);
  }
  const { facts, notices } = parseWith(format, text, options);
  for (const fact of facts) lookInto(fact);
  return [...facts, ...notices].filter(({ line }) => !(line >= 1 && line <= lines.length));
}

describe.each(formats.map((format) => [format.id, format]))(
  "%s",
  { timeout: 20_000 + 20 * numRuns },
  (id, format) => {
    const own = samples.filter((sample) => sample.id === id);
    const likely = own.length > 0 ? own : samples;

    it("takes mutated and truncated input, and cites only lines that exist", () => {
      const sample = fc.oneof(
        { weight: 6, arbitrary: fc.constantFrom(...likely) },
        { weight: 1, arbitrary: fc.constantFrom(...samples) },
      );
      const mutations = fc.array(mutation, { minLength: 1, maxLength: 6 });
      const property = fc.property(
        sample,
        mutations,
        fc.boolean(),
        ({ text, command }, changes, withCommand) => {
          const options = withCommand && command.length > 0 ? { command } : {};
          expect(exercise(format, changes.reduce(mutate, text), options)).toEqual([]);
        },
      );
      fc.assert(property, { seed, numRuns });
    });

    it("takes a very long line", () => {
      const filler = fc.constantFrom(
        " ",
        "a",
        "1",
        "1.",
        ":",
        "a ",
        "A ",
        "-",
        '"',
        "[",
        "{",
        "/",
        "a=",
      );
      const property = fc.property(
        fc.constantFrom(...likely),
        position,
        filler,
        ({ text }, at, piece) => {
          const offset = at % text.length;
          const long =
            text.slice(0, offset) + piece.repeat(LONG_LINE / piece.length) + text.slice(offset);
          expect(exercise(format, long, {})).toEqual([]);
        },
      );
      fc.assert(property, { seed, numRuns: Math.ceil(numRuns / 30), endOnFailure: true });
    });
  },
);
