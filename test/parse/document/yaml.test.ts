import fc from "fast-check";
import { dump } from "js-yaml";
import { expect, test } from "vitest";
import { blockYaml } from "../../../src/parse/document/block-yaml.ts";
import { libraryYaml } from "../../../src/parse/document/library-yaml.ts";

function numbered(text) {
  const texts = text.split("\n");
  return { texts, numbers: texts.map((_, index) => index + 1) };
}

/** An item's line is left out when it spans several, where either end would do. */
function plain(tree, withLines) {
  const line = withLines && tree.key ? tree.line : undefined;
  if (tree.shape === "scalar") return { text: tree.text, line };
  const children = tree.children.map((child, index) => [
    child.key || index,
    plain(child, withLines),
  ]);
  return { shape: tree.shape, line, children: Object.fromEntries(children) };
}

const key = fc.stringMatching(/^[a-zA-Z][a-z./-]{0,8}$/);
const word = fc.constantFrom(
  ..."a,10.0.0.1,fd00::1,--x=y,: , #,-,',\",\n, ,null,{},*,é,80".split(","),
);
const text = fc.array(word, { maxLength: 12 }).map((words) => words.join(""));
const { map } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 4 }, text, fc.nat(), fc.constant(null), tie("map"), tie("list")),
  map: fc.dictionary(key, tie("value"), { maxKeys: 4, noNullPrototype: true }),
  list: fc.array(tie("value"), { maxLength: 3 }),
}));
const style = fc.record({
  noArrayIndent: fc.boolean(),
  lineWidth: fc.constantFrom(20, -1),
  flowLevel: fc.constantFrom(-1, -1, 2),
});

test("the fast path agrees with js-yaml on values and lines", () => {
  let exact = 0;
  const agree = fc.property(map, style, (value, options) => {
    const lines = numbered(dump({ root: value }, { ...options, noRefs: true }).slice(0, -1));
    const block = blockYaml(lines, 0);
    if (!block.exact) return;
    exact++;
    expect(plain(block.tree, true)).toEqual(plain(libraryYaml(lines, 0), true));
  });
  fc.assert(agree, { seed: 1, numRuns: 500 });
  expect(exact).toBeGreaterThan(400);
});

test("what the fast path calls exact in damaged text, js-yaml reads alike", () => {
  const agree = fc.property(
    map,
    fc.nat(),
    fc.constantFrom("", " ", "   ", "- "),
    (value, at, prefix) => {
      const lines = numbered(
        dump({ root: value }, { noArrayIndent: true, noRefs: true }).slice(0, -1),
      );
      const index = at % lines.texts.length;
      lines.texts[index] = prefix + lines.texts[index].slice(1);
      const block = blockYaml(lines, 0);
      if (block.exact)
        expect(plain(block.tree, false)).toEqual(plain(libraryYaml(lines, 0), false));
    },
  );
  fc.assert(agree, { seed: 2, numRuns: 500 });
});
