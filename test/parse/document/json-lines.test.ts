import fc from "fast-check";
import { expect, test } from "vitest";
import { JsonStream } from "../../../src/parse/document/json-stream.ts";

function read(lines) {
  const told = [];
  const tell = (...what) => told.push(what);
  const context = {
    source: { completeness: "complete" },
    limits: { documentBytes: 1e6 },
    notice: tell,
  };
  const sink = { document: tell, item: tell, listEnd: tell };
  const stream = new JsonStream(context, sink, (_, number) => tell(number));
  for (const [at, line] of lines.entries()) stream.line(line, at + 1);
  stream.end(false);
  return { told, source: context.source };
}

test("the fast path reads whole and damaged lines as the tokenizer does", () => {
  const list = fc.record({ items: fc.array(fc.jsonValue({ maxDepth: 2 })), kind: fc.string() });
  const edit = fc.constantFrom("", '"', "\\", ",", ":", "0", "é", "}", "[", "\n", "-");
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(3), edit), { maxLength: 2 });

  const property = fc.property(list, edits, (value, damage) => {
    let text = JSON.stringify(value, null, 4);
    for (const [place, cut, inserted] of damage) {
      const at = place % text.length;
      text = text.slice(0, at) + inserted + text.slice(at + cut);
    }
    const lines = text.split("\n");
    // The fast path takes no line that ends in a space.
    expect(read(lines)).toEqual(read(lines.map((line) => `${line} `)));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
