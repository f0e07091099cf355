import fc from "fast-check";
import { expect, test } from "vitest";
import { KeywordPattern } from "../../../src/parse/log/keywords.ts";

const atom = fc.constantFrom("a", "b", "ab", "ba ", "A", ".", "\\w", "\\b", "\\|", "[a)|]", "\\(");
const quantifier = fc.constantFrom("", "", "", "?", "*", "+", "+?", "{0,2}", "{2}", "{1,2}?");

const { alternatives } = fc.letrec((tie) => {
  const joined = (part, glue) =>
    fc.array(part, { minLength: 1, maxLength: 3 }).map((parts) => parts.join(glue));
  const opening = fc.constantFrom("(", "(?:", "(?=", "(?!", "(?<=", "(?<!");
  const group = fc.tuple(opening, tie("alternatives")).map(([open, body]) => `${open}${body})`);
  const part = fc.tuple(fc.oneof({ maxDepth: 2 }, atom, group), quantifier).map(([body, times]) => {
    return /^(?:\(\?<|\\b)/.test(body) ? body : body + times;
  });
  return { alternatives: joined(joined(part, ""), "|") };
});
const text = fc.string({ unit: fc.constantFrom(..."abAB |("), maxLength: 8 });

test("looking for keywords first never changes what a pattern matches", () => {
  const property = fc.property(alternatives, fc.array(text), (source, texts) => {
    const [fast, plain] = [new KeywordPattern(source, "i"), new RegExp(source, "i")];
    expect(texts.map((each) => fast.test(each))).toEqual(texts.map((each) => plain.test(each)));
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});

test("a text without the keywords is refused before the pattern is run", () => {
  const pattern = new KeywordPattern(String.raw`\b(?:nodes?|work\w+) is down`, "i");
  pattern.exec = () => expect.unreachable();
  expect(pattern.test("The node is up")).toBe(false);
});
