import { detach, type LineParser, type ParseContext } from "../format.ts";
import { tokensOf } from "./tokens.ts";

/** A directive of keepalived or nginx, with the directives between its braces. */
export interface Block {
  readonly words: readonly string[];
  readonly line: number;
  readonly children: Block[];
}

const MOST_DIRECTIVES = 50_000;
const DEEPEST = 16;

/** Reads nested braces. A directive ends at a semicolon or at the end of its line. */
export function blockParser(context: ParseContext, done: (blocks: Block[]) => void): LineParser {
  const top: Block[] = [];
  const open: Block[][] = [];
  let directives = 0;

  function add(words: string[], line: number): void {
    if (words.length === 0) return;
    if (++directives <= MOST_DIRECTIVES) {
      (open.at(-1) ?? top).push({ words: words.map(detach), line, children: [] });
    } else if (directives === MOST_DIRECTIVES + 1) {
      context.source.completeness = "truncated";
      context.notice(line, `Only the first ${MOST_DIRECTIVES} directives were read.`);
    }
  }

  return {
    line(text, number) {
      let words: string[] = [];
      for (const word of tokensOf(text)) {
        if (word !== "{" && word !== "}" && word !== ";") {
          words.push(word);
          continue;
        }
        add(words, number);
        words = [];

        if (word === "}") open.pop();
        if (word === "{" && open.length < DEEPEST) {
          open.push((open.at(-1) ?? top).at(-1)?.children ?? []);
        }
      }
      add(words, number);
    },

    end() {
      if (open.length > 0) context.source.completeness = "truncated";
      done(top);
    },
  };
}

/** Every block with this first word, at any depth. */
export function findBlocks(blocks: readonly Block[], ...names: string[]): Block[] {
  return blocks.flatMap((block) => {
    return names.includes(block.words[0] ?? "") ? [block] : findBlocks(block.children, ...names);
  });
}

export function childNamed(block: Block, name: string): Block | undefined {
  return block.children.find((child) => child.words[0] === name);
}
