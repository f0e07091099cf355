import { expect, test } from "vitest";
import { splitWords } from "../../src/parse/command-line.ts";

test.each([
  ["ip  -4 a", ["ip", "-4", "a"]],
  [`grep -E 'a|b' "c \\"d\\"" e\\ f`, ["grep", "-E", "a|b", 'c "d"', "e f"]],
  ["a|b && c; d || e", ["a", "|", "b", "&&", "c", ";", "d", "||", "e"]],
  ["a \\\n  --b=1 # why", ["a", "--b=1"]],
  ["A=“b c” ''", ["A=b c", ""]],
  ["echo 'left open", ["echo", "left open"]],
])("splits %j", (text, words) => {
  expect(splitWords(text)).toEqual(words);
});
