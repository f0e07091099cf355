import type { QuotedTrace } from "../analysis/report.ts";
import { type TraceRequest, TraceRequestError } from "../trace/types.ts";

type Tracer = (requests: readonly TraceRequest[]) => Promise<QuotedTrace[]>;

// Quoting evidence may read the bundle again, so requests go in groups.
const GROUP = 500;

/** One trace for each line that is not blank, in order. A bad line gives an `unknown` trace. */
export async function* traceBatch(text: string, tracer: Tracer): AsyncIterable<QuotedTrace[]> {
  const lines = text.split("\n").filter((line) => line.trim() !== "");

  for (let start = 0; start < lines.length; start += GROUP) {
    yield await traceLines(lines.slice(start, start + GROUP), tracer);
  }
}

/** Halves a group that fails until the bad lines stand alone. */
async function traceLines(lines: readonly string[], tracer: Tracer): Promise<QuotedTrace[]> {
  let requests: TraceRequest[] = [];
  try {
    requests = lines.map(parseRequest);
    return await tracer(requests);
  } catch (error) {
    if (!(error instanceof TraceRequestError)) throw error;
    if (lines.length === 1) return [unanswered(requests[0], error.message)];
  }

  const middle = lines.length >> 1;
  const first = await traceLines(lines.slice(0, middle), tracer);
  return [...first, ...(await traceLines(lines.slice(middle), tracer))];
}

function parseRequest(line: string): TraceRequest {
  const fields = new Map(Object.entries(parseJson(line) ?? {}));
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

function parseJson(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    throw new TraceRequestError(
      'The line is not JSON. Write one request a line, as in {"from":"node:n1","to":"10.0.0.1:443"}.',
    );
  }
}

function unanswered(request: TraceRequest | undefined, reason: string): QuotedTrace {
  return {
    request: request ?? { from: "", to: "" },
    outcome: "unknown",
    reason,
    backends: [],
    sources: [],
    sticky: false,
    paths: [],
    assumptions: [],
  };
}
