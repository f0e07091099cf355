import { text } from "node:stream/consumers";
import type { z } from "@hono/zod-openapi";
import { parseJson } from "../base/json.ts";
import { watched } from "../intake/bytes.ts";
import { Problem } from "../service/problem.ts";
import { catching } from "../store/blobs.ts";

const MOST_JSON_BYTES = 256 * 1024;

/** zod's own words for these are a programmer's. */
function plainMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "invalid_type" && issue.input === undefined) return "must be given";
  if (issue.origin !== "string") return undefined;
  if (issue.code === "too_big") return `must be at most ${issue.maximum} characters long`;
  return issue.code === "too_small" ? "must not be empty" : undefined;
}

export function validate<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
): z.output<Schema> {
  const result = schema.safeParse(value, { error: plainMessage });
  if (result.success) return result.data;

  const faults = result.error.issues.slice(0, 5).map((issue) => {
    const where = issue.path.length > 0 ? `${issue.path.join(".")}: ` : "";
    const known =
      issue.code === "unrecognized_keys" && "shape" in schema ? schema.shape : undefined;
    const remedy = known ? `. Those known are ${Object.keys(known).join(", ")}` : "";
    return `${where}${issue.message.slice(0, 300)}${remedy}`;
  });
  throw new Problem("invalid-request", `${faults.join("; ")}.`, {
    field: result.error.issues[0]?.path.join(".") || undefined,
    hint: "/openapi.yaml describes this request.",
  });
}

/** A repeated parameter is a list, and an empty one counts as not given. */
export function gather(entries: Iterable<[string, string]>): Record<string, string | string[]> {
  const gathered = new Map<string, string | string[]>();
  for (const [name, value] of entries) {
    const before = gathered.get(name);
    if (value !== "") gathered.set(name, before === undefined ? value : [before, value].flat());
  }
  return Object.fromEntries(gathered);
}

export function readQuery(url: string): Record<string, string | string[]> {
  return gather(new URL(url).searchParams);
}

export async function* bodyOf(request: Request): AsyncGenerator<Uint8Array> {
  if (!request.body) return;

  // Cancelling the body would close the connection before the reason could be sent.
  yield* catching(
    request.body.values({ preventCancel: true }),
    () =>
      new Problem(
        "upload-interrupted",
        "The connection ended before the whole body had come. Nothing was stored: send it again.",
      ),
  );
}

export async function readJson(request: Request): Promise<unknown> {
  const bounded = watched(bodyOf(request), (_, size) => {
    if (size <= MOST_JSON_BYTES) return;
    const detail = `A JSON body may hold ${MOST_JSON_BYTES} bytes. Send a shorter one.`;
    throw new Problem("too-large", detail, { limitBytes: MOST_JSON_BYTES });
  });
  const body = await text(bounded);
  const json = parseJson(body);
  if (json !== undefined) return json;
  const cause = body === "" ? "The body is empty" : "The body is not valid JSON";
  throw new Problem("invalid-request", `${cause}. Send a JSON object, as /openapi.yaml describes.`);
}
