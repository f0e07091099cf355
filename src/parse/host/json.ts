// `ip -j` and `bridge -j`. Each record is respelled as the text that the same command prints
// without -j, so that one reader serves both and they cannot disagree.

import { append } from "../../base/collections.ts";
import { parseJson } from "../../base/json.ts";
import type { Format, LineParser, ParseContext } from "../format.ts";
import { markCut } from "./records.ts";

export type JsonRecord = Readonly<Record<string, unknown>>;

/** A line of text, and the JSON field whose line it is cited at. */
export interface Respelled {
  readonly text: string;
  readonly field: string;
  readonly value: unknown;
}

const OPENS_JSON = /^\s*(?:\[\s*(?:[{\]]|$)|\{)/;
const PRETTY_FIELD = /^\s*"([^"]+)": ?"?([^",]*)/;

interface JsonForm {
  /** Fields that all stand near its start. */
  readonly has: readonly string[];
  /** A field that tells another command's JSON, which has those too. */
  readonly lacks?: string;
  respell(record: JsonRecord): Respelled[];
}

/** The format, and what the same command prints with -j. */
export function withJson(json: JsonForm, text: Format): Format {
  return {
    ...text,
    starts: (line, following) => text.starts(line, following) || startsJson(json, line, following),
    continues: (line) => text.continues(line) || continuesJson(line),
    open: (context) => acceptingJson(context, text.open(context), json.respell),
  };
}

export function acceptingJson(
  context: ParseContext,
  parser: LineParser,
  respell: (record: JsonRecord) => Respelled[],
): LineParser {
  let chosen: LineParser | undefined;
  return {
    line(text, number) {
      if (!chosen && text.trim() === "") return;
      chosen ??= OPENS_JSON.test(text) ? jsonParser(context, parser, respell, number) : parser;
      chosen.line(text, number);
    },
    gap: (number) => parser.gap?.(number),
    end: (unterminated) => (chosen ?? parser).end(unterminated),
  };
}

function jsonParser(
  context: ParseContext,
  parser: LineParser,
  respell: (record: JsonRecord) => Respelled[],
  firstLine: number,
): LineParser {
  const lines: string[] = [];
  const linesOfField = new Map<string, number[]>();
  let size = 0;

  function remember(text: string, number: number): void {
    const [, field, value] = PRETTY_FIELD.exec(text) ?? [];
    if (field !== undefined) append(linesOfField, `${field}=${value}`, number);
  }

  return {
    line(text, number) {
      size += text.length;
      if (size > context.limits.documentBytes) return;
      lines.push(text);
      remember(text, number);
    },
    end() {
      const tooLarge = size > context.limits.documentBytes;
      const records = tooLarge ? undefined : parseRecords(lines.join("\n"));
      if (!records) {
        const problem = tooLarge ? "is past the limit on a document" : "is cut short or damaged";
        markCut(context, firstLine, `This JSON ${problem}, and was skipped.`);
        return;
      }
      for (const numbers of linesOfField.values()) numbers.reverse();
      let number = firstLine;
      for (const { text, field, value } of records.flatMap(respell)) {
        number = linesOfField.get(`${field}=${scalar(value)}`)?.pop() ?? number;
        parser.line(text, number);
      }
      parser.end(false);
    },
  };
}

function parseRecords(text: string): JsonRecord[] | undefined {
  const value = parseJson(text);
  // With a filter, ip prints an empty object for each record that it leaves out.
  return value === undefined ? undefined : recordsIn(Array.isArray(value) ? value : [value]);
}

function isRecord(value: unknown): value is JsonRecord {
  return typeof value === "object" && value !== null;
}

export function recordIn(value: unknown): JsonRecord {
  return isRecord(value) ? value : {};
}

export function recordsIn(value: unknown): JsonRecord[] {
  if (!Array.isArray(value)) return [];
  return value.filter(isRecord).filter((record) => Object.keys(record).length > 0);
}

/** A string, number or list of them as text. Anything else is empty. */
export function scalar(value: unknown, separator = " "): string {
  const values = Array.isArray(value) ? value : [value];
  return values.filter((item) => ["string", "number"].includes(typeof item)).join(separator);
}

/** `keyword value` for each field that is present. `field:keyword` where the two differ. */
export function pairs(record: JsonRecord, ...fields: string[]): string {
  const present = fields.flatMap((entry) => {
    const [field = "", keyword = field] = entry.split(":");
    if (record[field] === true || record[field] === null) return [keyword];
    const value = scalar(record[field]);
    return value === "" ? [] : [`${keyword} ${value}`];
  });
  return present.join(" ");
}

function startsJson({ has, lacks }: JsonForm, line: string, following: readonly string[]): boolean {
  if (!/^\s*\[\s*(?:\{|$)/.test(line)) return false;
  if (lacks && line.includes(`"${lacks}":`)) return false;
  const head = [line, ...following].map((text) => text.slice(0, 300)).join("");
  return has.every((field) => head.includes(`"${field}":`));
}

function continuesJson(line: string): boolean {
  return /^\s*(?:[[\]{}]\s*(?:[[\]{},"]|$)|"[\w./-]+": ?\S)/.test(line);
}
