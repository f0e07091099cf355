import { printable } from "../report/printable.ts";

export const EXIT = { done: 0, findings: 1, failed: 2 } as const;

/** The job cannot be done as asked. The message names the cause and what to do. */
export class UsageError extends Error {
  override readonly name = "UsageError";
}

const BUGS = [TypeError, RangeError, ReferenceError, SyntaxError];

/** A message for the user. Only a fault in deadhop itself shows its stack. */
export function explain(error: unknown): string {
  if (!(error instanceof Error)) return printable(String(error));

  const isBug = BUGS.some((kind) => error instanceof kind);
  const message = isBug ? `internal error, please report it:\n${error.stack}` : error.message;
  return message.split("\n").map(printable).join("\n");
}
