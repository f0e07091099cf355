import type { HostListed, Scope } from "../../model/facts/listing.ts";
import type { Located } from "../../model/facts/source.ts";
import { type LineParser, markTruncated, type ParseContext } from "../format.ts";

/** The part of a line-by-line parser that differs between formats. */
export interface RecordReader {
  /** Takes a line that is not blank. False if it was not understood. */
  read(text: string, at: Located): boolean;
  /** Asked of a last line that has no line end: does it show that nothing was cut from it? */
  isWhole(text: string): boolean;
  gap?(): void;
  /** `intact`: every line was understood, so none of them hides a record. */
  finish?(intact: boolean): void;
}

const SHORTEST_NAME_WITHOUT_DIGITS = 6;
const WARNING = /^(?:# )?warning:|^\(Not all processes|^ ?will not be shown|^sudo: /i;
const MASKED_ADDRESS = /[\d*x]\.(?:x{1,3}|\*{1,3})[./:\s]|:x{3,4}[:/]|\*\*\*HIDDEN/i;

/** Reads one line behind its input, so that a half line at the end yields no fact. */
export function readRecords(context: ParseContext, what: string, reader: RecordReader): LineParser {
  const { source } = context;
  let held: string | undefined;
  let heldNumber = 0;
  let intact = true;

  function release(): void {
    const text = held;
    held = undefined;
    if (text === undefined || reader.read(text, { source, line: heldNumber })) return;

    if (WARNING.test(text)) {
      context.notice(heldNumber, `Skipped a warning in ${what}.`);
      return;
    }
    intact = false;
    const masked = MASKED_ADDRESS.test(text);
    const problem = masked ? "Skipped a masked address in" : "Not understood as";
    context.notice(heldNumber, `${problem} ${what}.`);
  }

  return {
    line(text, number) {
      release();
      if (text.trim() === "") return;
      held = text;
      heldNumber = number;
    },
    gap() {
      release();
      markTruncated(context);
      reader.gap?.();
    },
    end(unterminated) {
      if (unterminated && held !== undefined && !reader.isWhole(held)) {
        held = undefined;
        markCut(context, heldNumber, `The last line of ${what} looks cut short, and was skipped.`);
        reader.gap?.();
      }
      release();
      reader.finish?.(intact);
    },
  };
}

export function markCut(context: ParseContext, line: number, message: string): void {
  context.source.completeness = "truncated";
  context.notice(line, message);
}

export function emitListing(context: ParseContext, of: HostListed, scope: Scope = {}): void {
  const { source } = context;
  context.emit({ kind: "listing", source, line: source.line, of, scope });
}

/** Whether the last word of a file is a device's full name, judged by the names seen before it. */
export function isWholeDeviceName(name: string, known: ReadonlySet<string>): boolean {
  if (known.has(name)) return true;
  if ([...known].some((device) => device.startsWith(name))) return false;
  return /\d|^(?:lo|\*)$/.test(name) || name.length >= SHORTEST_NAME_WITHOUT_DIGITS;
}
