import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { formats } from "../../src/parse/index.ts";

test("the manual names every format", () => {
  const manual = readFileSync("docs/inputs.md", "utf8");
  const missing = formats.map(({ id }) => id).filter((id) => !manual.includes(`\`${id}\``));
  expect(missing).toEqual([]);
});
