import { problemOf } from "./problem.ts";

export const LOG_LEVELS = ["info", "warn", "error", "silent"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** Ids, counts and codes. Never text from a bundle or from a request's parameters. */
export type LogFields = Readonly<Record<string, string | number | readonly string[] | undefined>>;

export type Log = (level: Exclude<LogLevel, "silent">, event: string, fields?: LogFields) => void;

/** One JSON object a line. */
export function jsonLog(threshold: LogLevel, write: (line: string) => void): Log {
  return (level, event, fields) => {
    if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(threshold)) return;
    write(JSON.stringify({ time: new Date().toISOString(), level, event, ...fields }));
  };
}

/** Leaves out the message, which can quote a line of a bundle or a query's parameters. */
export function errorFields(error: unknown): LogFields {
  if (!(error instanceof Error)) return { error: typeof error };

  const root = error.cause instanceof Error ? error.cause : error;
  const frames = (error.stack ?? "").replace(error.message, "").split("\n");
  return {
    error: problemOf(error)?.code ?? error.name,
    cause: "code" in root ? String(root.code) : root.name,
    stack: frames.filter((line) => line.startsWith("    at ")).map((line) => line.trim()),
  };
}
