import type { ParseContext } from "../format.ts";
import { blockYaml } from "./block-yaml.ts";
import { LimitError, libraryYaml } from "./library-yaml.ts";
import type { Lines, Tree } from "./tree.ts";

/** One document, or as much of it as can be read. What was lost is noticed and marked as cut. */
export function parseYaml(lines: Lines, context: ParseContext): Tree | undefined {
  try {
    const block = blockYaml(lines, context.limits.yamlAliases);
    if (block.exact) return block.tree;

    const valid = libraryYaml(lines, context.limits.yamlAliases);
    if (valid?.children.length) return valid;

    for (const line of block.skipped) context.notice(line, "This line is not valid YAML.");
    markCuts(block.tree, block.skipped);
    return block.tree;
  } catch (error) {
    if (!(error instanceof LimitError)) throw error;
    context.notice(lines.numbers[0] ?? 0, `A YAML document was skipped: ${error.message}.`);
    return undefined;
  }
}

const MOST_CUTS = 20;

export function markCuts(tree: Tree, cuts: readonly number[]): void {
  if (cuts.length > MOST_CUTS) tree.cutEverywhere();
  else for (const line of cuts) tree.cutAfter(line);
}

/** The lines of a text value, such as a file in a ConfigMap, numbered as in the outer file. */
export function linesOf(value: Tree): Lines {
  const texts = (value.text ?? "").split("\n");
  const last = value.textLines?.at(-1) ?? value.line;
  return { texts, numbers: texts.map((_, index) => value.textLines?.[index] ?? last) };
}

/** The YAML or JSON document that a text value holds. */
export function parseNested(value: Tree, context: ParseContext): Tree | undefined {
  const lines = linesOf(value);
  if (lines.texts[0]?.trimEnd() === "---") lines.texts[0] = "";

  const tree = parseYaml(lines, context);
  if (value.cut) tree?.cutEverywhere();
  return tree;
}
