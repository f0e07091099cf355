import { constants } from "node:fs";
import { access, writeFile } from "node:fs/promises";
import { dirname, extname, resolve } from "node:path";
import type { TextOptions } from "../report/text/page.ts";
import { cannot } from "./failure.ts";

export type Format = "text" | "json" | "markdown" | "sarif";

export interface OutputOptions {
  readonly format?: Format;
  readonly output?: string;
  readonly verbose?: boolean;
}

export interface Output {
  readonly format: Format;
  readonly text: TextOptions;
  write(content: string | AsyncIterable<string>): Promise<void>;
}

const FORMAT_BY_EXTENSION = new Map<string, Format>([
  [".json", "json"],
  [".md", "markdown"],
  [".sarif", "sarif"],
]);

const WIDEST = 120;

/** Fails now, rather than after a long analysis, if the result would have nowhere to go. */
export async function openOutput(
  { format, output = "-", verbose }: OutputOptions,
  inputs: readonly string[] = [],
): Promise<Output> {
  if (output === "-") {
    return { format: format ?? "text", text: { ...terminal(), verbose }, write: print };
  }

  if (inputs.some((input) => resolve(input) === resolve(output))) {
    throw new Error(`${output} is an input, which the output would overwrite.`);
  }
  const unwritable = cannot(`write ${output}`);
  await access(dirname(output), constants.F_OK).catch(unwritable);

  return {
    format: format ?? FORMAT_BY_EXTENSION.get(extname(output)) ?? "text",
    text: { verbose },
    write: (content) => writeFile(output, content).catch(unwritable),
  };
}

function terminal(): TextOptions {
  const { NO_COLOR, FORCE_COLOR, TERM, COLUMNS } = process.env;
  const { isTTY, columns } = process.stdout;

  const wanted = FORCE_COLOR ? FORCE_COLOR !== "0" : isTTY === true && TERM !== "dumb";
  const width = Number(COLUMNS) || columns;
  return { colour: wanted && !NO_COLOR, width: width ? Math.min(width, WIDEST) : undefined };
}

/** Waits for the reader to take each piece, and stops if it has left. */
async function print(content: string | AsyncIterable<string>): Promise<void> {
  for await (const piece of typeof content === "string" ? [content] : content) {
    const failure = await new Promise((done) => process.stdout.write(piece, done));
    if (failure) return;
  }
}

type Render<Value> = (value: Value, options: TextOptions) => string;

/** Writes the value in the chosen format. */
export function show<Value>(
  output: Output,
  value: Value,
  asText: Render<Value>,
  asMarkdown?: (value: Value) => string,
): Promise<void> {
  if (output.format === "json") return output.write(toJson(value));
  if (output.format === "markdown" && asMarkdown) return output.write(asMarkdown(value));
  return output.write(asText(value, output.text));
}

/** JSON leaves DEL and the C1 controls as they are, and a terminal would obey them. */
export function toJson(value: unknown, indent = 2): string {
  const json = JSON.stringify(value, null, indent).replace(
    /[\u007f-\u009f]/g,
    (control) => `\\u00${control.charCodeAt(0).toString(16)}`,
  );
  return `${json}\n`;
}
