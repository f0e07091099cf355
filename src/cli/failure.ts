import { printable } from "../report/printable.ts";
import { describeFileError } from "../runtime/files.ts";

export const EXIT = { done: 0, findings: 1, failed: 2 } as const;

const BUGS = [TypeError, RangeError, ReferenceError, SyntaxError];

/** A message for the user. Only a fault in deadhop itself shows its stack. */
export function explain(error: unknown): string {
  if (!(error instanceof Error)) return printable(String(error));

  const isBug = BUGS.some((kind) => error instanceof kind);
  const message = isBug ? `Internal error, please report it:\n${error.stack}` : error.message;
  return message.split("\n").map(printable).join("\n");
}

/** A `catch` handler that says which file failed and why, in plain words. */
export function cannot(action: string): (error: NodeJS.ErrnoException) => never {
  return (error) => {
    throw new Error(`Cannot ${action}: ${describeFileError(error)}.`);
  };
}
