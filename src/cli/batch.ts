import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { legacyHookDecode as decodeText } from "@exodus/bytes/encoding-lite.js";
import type { LoadedInput } from "../analysis/index.ts";
import { parseJson } from "../base/json.ts";
import { type TraceRequest, TraceRequestError } from "../trace/types.ts";
import type { ChangeFlags } from "./change-flags.ts";
import { manifestPaths, withChanged } from "./changes.ts";
import { cannot } from "./failure.ts";
import type { InputOptions } from "./inputs.ts";
import { type OutputOptions, openOutput, toJson } from "./output.ts";

export interface BatchFlags extends ChangeFlags, InputOptions, OutputOptions {}

type Answerer<Result> = (requests: readonly TraceRequest[]) => Promise<Result[]>;

export interface BatchWork<Result> {
  open(loaded: LoadedInput): Answerer<Result>;
  /** What stands for a line that cannot be answered. */
  unanswered(request: TraceRequest, reason: string): Result;
}

// Quoting evidence may read the bundle again, so requests go in groups.
const GROUP = 500;
const NOT_JSON =
  'The line is not JSON. Write one request a line, as in {"from":"node:n1","to":"10.0.0.1:443"}.';

/** Prints one line of JSON for each line of the batch that is not blank, in order. */
export async function runBatch<Result>(
  paths: readonly string[],
  batch: string,
  flags: BatchFlags,
  { open, unanswered }: BatchWork<Result>,
): Promise<void> {
  if (batch === "-" && [...paths, ...manifestPaths(flags)].includes("-")) {
    throw new Error("Standard input cannot hold both the capture and the batch.");
  }
  if ((flags.format ?? "json") !== "json")
    throw new Error("--batch prints JSON, one result a line.");

  const output = await openOutput(flags, [...paths, ...manifestPaths(flags), batch]);
  await withChanged(paths, flags, async (loaded, { progress }) => {
    const lines = (await readBatch(batch)).split("\n").filter((line) => line.trim() !== "");
    const answer = open(loaded);
    // A state that does not exist fails the whole command, not each line.
    await answer([]);

    async function* printed(): AsyncIterable<string> {
      for (let start = 0; start < lines.length; start += GROUP) {
        const results = await answerLines(lines.slice(start, start + GROUP), answer, unanswered);
        yield results.map((result) => toJson(result, 0)).join("");
      }
    }
    progress.clear();
    await output.write(printed());
  });
}

async function readBatch(path: string): Promise<string> {
  const reading = path === "-" ? buffer(process.stdin) : readFile(path);
  return decodeText(await reading.catch(cannot(`read ${path}`)));
}

/** Halves a group that fails until the bad lines stand alone. */
async function answerLines<Result>(
  lines: readonly string[],
  answer: Answerer<Result>,
  unanswered: BatchWork<Result>["unanswered"],
): Promise<Result[]> {
  let requests: TraceRequest[] = [];
  try {
    requests = lines.map(parseRequest);
    return await answer(requests);
  } catch (error) {
    if (!(error instanceof TraceRequestError)) throw error;
    if (lines.length === 1) return [unanswered(requests[0] ?? { from: "", to: "" }, error.message)];
  }

  const middle = lines.length >> 1;
  const first = await answerLines(lines.slice(0, middle), answer, unanswered);
  return [...first, ...(await answerLines(lines.slice(middle), answer, unanswered))];
}

function parseRequest(line: string): TraceRequest {
  const json = parseJson(line);
  if (json === undefined) throw new TraceRequestError(NOT_JSON);
  const fields = new Map(Object.entries(json ?? {}));
  const field = (name: string): string | undefined => {
    const value: unknown = fields.get(name) ?? undefined;
    if (value === undefined || typeof value === "string") return value;
    throw new TraceRequestError(`"${name}" must be a string.`);
  };

  const from = field("from");
  const to = field("to");
  if (from === undefined || to === undefined) {
    throw new TraceRequestError('A request needs "from" and "to".');
  }
  return { from, via: field("via"), proto: field("proto"), to };
}
