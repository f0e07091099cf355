import fc from "fast-check";
import { expect, test } from "vitest";
import { TextPool } from "../../src/parse/firewall/storage/text-pool.ts";

const opening = fc.constantFrom("", "meta l4proto tcp ", "-s ", "ip saddr ", "ip saddr");
const closing = fc.constantFrom("", "/32 -j KUBE-MARK-MASQ", " counter jump KUBE-MARK-MASQ");
const text = fc
  .tuple(opening, fc.string({ unit: fc.constantFrom("a", " ", "é", "😀"), maxLength: 5 }), closing)
  .map((parts) => parts.join(""));

test("a pool gives each text back, and one number to equal texts alone", () => {
  const property = fc.property(fc.array(text, { maxLength: 60 }), (texts) => {
    const pool = new TextPool();
    const ids = texts.map((each) => pool.add(each));

    expect(ids.map((id) => pool.text(id))).toEqual(texts);
    expect(pool.size).toBe(new Set(texts).size);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test("it finds every text after it has grown", () => {
  const pool = new TextPool();
  const names = Array.from({ length: 5000 }, (_, at) => `KUBE-SEP-${at}`);
  const ids = names.map((name) => pool.add(name));

  expect(names.map((name) => pool.find(name))).toEqual(ids);
  expect(pool.find("KUBE-SEP-5000")).toBeUndefined();
});
