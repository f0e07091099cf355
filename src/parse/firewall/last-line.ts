import type { LineParser, ParseContext } from "../format.ts";

export interface CuttableParser extends LineParser {
  /** Whether the input, if it ends with this line and no line end, stopped within the line. */
  isCutWithin(lastLine: string): boolean;
}

/** Keeps a cut last line from the parser, since half a rule reads as a different rule. */
export function withoutCutLine(parser: CuttableParser, context: ParseContext): LineParser {
  let held: string | undefined;
  let heldNumber = 0;

  function release(): void {
    if (held !== undefined) parser.line(held, heldNumber);
    held = undefined;
  }

  return {
    line(text, number) {
      release();
      held = text;
      heldNumber = number;
    },
    gap(number) {
      release();
      parser.gap?.(number);
    },
    end(unterminated) {
      if (unterminated && held !== undefined && parser.isCutWithin(held.trim())) {
        context.notice(heldNumber, "This line may have been cut short, and was left out");
        parser.gap?.(heldNumber);
      } else {
        release();
      }
      parser.end(unterminated);
    },
  };
}
