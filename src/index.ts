import * as pipeline from "./analysis/index.ts";
import { addRules } from "./analysis/own-rules.ts";
import type { Answer, Comparison, QuotedTrace, Report, Trial } from "./analysis/report.ts";
import { memoryInput } from "./intake/index.ts";
import type { Input, Limits, Spool } from "./intake/input.ts";
import * as sarif from "./report/sarif.ts";
import { builtInRules } from "./rules/index.ts";
import type { Rule } from "./rules/kit/rule.ts";
import { openPaths } from "./runtime/files.ts";
import type { TraceRequest } from "./trace/types.ts";

export type * from "./analysis/report.ts";
export { ChangeError } from "./change/types.ts";
export { InputError, type Limits } from "./intake/input.ts";
export type { Notice } from "./model/facts/source.ts";
export {
  renderAnswerMarkdown,
  renderAnswerText,
  renderComparisonMarkdown,
  renderComparisonText,
  renderMarkdown,
  renderText,
  renderTraceText,
  renderTrialMarkdown,
  renderTrialText,
} from "./report/index.ts";
export type { Command, Confidence, Rule, Severity } from "./rules/kit/rule.ts";
export { type Outcome, type TraceRequest, TraceRequestError } from "./trace/types.ts";

/** A string is the path of a file, folder or archive. `name` is the path that evidence shows. */
export type Capture =
  | string
  | Uint8Array
  | { readonly name?: string; readonly text: string }
  | { readonly name?: string; readonly bytes: Uint8Array };

export interface AnalyzeOptions {
  /** What is wrong, in the user's words. It ranks the leads. */
  readonly symptom?: string;
  /** Milliseconds since the epoch, for files that do not tell their own time. */
  readonly capturedAt?: number;
  /** Your own, written against "deadhop/rules". They run after the built-in ones. */
  readonly rules?: readonly Rule[];
  readonly mutes?: readonly { rule?: string; fingerprint?: string; reason: string }[];
  readonly limits?: Partial<Limits>;
}

/** One part of a change. `delete` is KIND:NAMESPACE/NAME, and a kubectl command needs no `on`. */
export type ProposedChange =
  | { readonly apply: Capture | readonly Capture[] }
  | Exclude<pipeline.ChangeRequest, { apply: unknown }>;

export interface TraceOptions {
  /** Answer for the cluster as it would be after these. */
  readonly changes?: readonly ProposedChange[];
  /** An index into a report's `states`. By default, the first cluster's fullest. */
  readonly state?: number;
  readonly limits?: Partial<Limits>;
}

export type DiffOptions = Pick<AnalyzeOptions, "rules" | "mutes" | "limits">;
export type WhyOptions = DiffOptions & TraceOptions;

/**
 * Finds the faults. Throws `InputError` if nothing can be analysed.
 *
 * @example
 * const report = await analyze(["n1.tar.gz", { name: "services.yaml", text }]);
 */
export async function analyze(
  captures: Capture | readonly Capture[],
  options: AnalyzeOptions = {},
): Promise<Report> {
  const rules = withBuiltIn(options.rules);
  return withOpened(captures, (inputs, spool) =>
    pipeline.analyze(inputs, { ...options, rules, spool }),
  );
}

/** Pass the `rules` that `analyze` was given, and their pages are included. */
export function renderSarif(report: Report, options: sarif.SarifOptions = {}): string {
  return sarif.renderSarif(report, { ...options, rules: withBuiltIn(options.rules) });
}

/**
 * Follows one packet. Throws `TraceRequestError` if the request names what the capture lacks.
 *
 * @example
 * const { outcome } = await trace("bundle.tar.gz", { from: "node:n2", to: "10.43.0.1:443" });
 */
export function trace(
  captures: Capture | readonly Capture[],
  request: TraceRequest,
  { state, limits, changes = [] }: TraceOptions = {},
): Promise<QuotedTrace> {
  return withRequests(captures, changes, limits, async (loaded, requests) => {
    const capture = await pipeline.withChanges(loaded, requests, {
      limits,
      state,
      rules: withBuiltIn(undefined),
    });
    const [traced] = await pipeline.traceCapture(capture, [request], state);
    return traced as QuotedTrace;
  });
}

/**
 * Checks each layer between two ends. Throws `TraceRequestError` if the input lacks an end.
 *
 * @example
 * const { answer, checks } = await why("manifests/", { from: "deploy:shop/web", to: "orders:8080" });
 */
export async function why(
  captures: Capture | readonly Capture[],
  request: TraceRequest,
  { limits, changes = [], ...options }: WhyOptions = {},
): Promise<Answer> {
  const rules = withBuiltIn(options.rules);
  return withRequests(captures, changes, limits, async (loaded, requests) => {
    const changed = await pipeline.withChanges(loaded, requests, { ...options, limits, rules });
    return pipeline.ask(changed, request, { ...options, rules });
  });
}

/**
 * Tells what changes would break, open and heal. Throws `ChangeError` if one is malformed.
 *
 * @example
 * const { paths, notModelled } = await tryChanges("bundle.tar.gz", [{ apply: "policy.yaml" }]);
 */
export async function tryChanges(
  captures: Capture | readonly Capture[],
  changes: readonly ProposedChange[],
  options: Omit<WhyOptions, "changes"> = {},
): Promise<Trial> {
  const rules = withBuiltIn(options.rules);
  return withRequests(captures, changes, options.limits, (loaded, requests) => {
    return pipeline.tryChanges(loaded, requests, { ...options, rules });
  });
}

/**
 * Compares two captures of one cluster.
 *
 * @example
 * const { findings } = await diff("monday.tar.gz", "tuesday.tar.gz");
 */
export async function diff(
  before: Capture | readonly Capture[],
  after: Capture | readonly Capture[],
  { limits, ...options }: DiffOptions = {},
): Promise<Comparison> {
  const rules = withBuiltIn(options.rules);
  return withOpened(before, (earlierInputs, earlierSpool) =>
    withOpened(after, async (laterInputs, laterSpool) => {
      const earlier = await pipeline.load(earlierInputs, { limits, spool: earlierSpool });
      const later = await pipeline.load(laterInputs, { limits, spool: laterSpool });
      return pipeline.compare(earlier, later, { ...options, rules });
    }),
  );
}

function withBuiltIn(own: readonly Rule[] = []): Rule[] {
  return addRules(builtInRules, own, 'The option "rules"');
}

function withRequests<Result>(
  captures: Capture | readonly Capture[],
  changes: readonly ProposedChange[],
  limits: Partial<Limits> | undefined,
  use: (loaded: pipeline.LoadedInput, requests: pipeline.ChangeRequest[]) => Promise<Result>,
): Promise<Result> {
  function open(
    [next, ...rest]: readonly ProposedChange[],
    done: pipeline.ChangeRequest[],
  ): Promise<Result> {
    if (next && "apply" in next)
      return withOpened(next.apply, (apply) => open(rest, [...done, { apply }]));
    if (next) return open(rest, [...done, next]);
    return withOpened(captures, async (inputs, spool) =>
      use(await pipeline.load(inputs, { limits, spool }), done),
    );
  }
  return open(changes, []);
}

async function withOpened<Result>(
  captures: Capture | readonly Capture[],
  use: (inputs: readonly Input[], spool: Spool) => Promise<Result>,
): Promise<Result> {
  const given = [captures].flat();
  const paths = given.filter((capture) => typeof capture === "string");
  if (paths.some((path) => path.includes("\n"))) {
    throw new TypeError("A string is taken for a path. Pass pasted text as { text }.");
  }

  const alone = given.length === 1;
  const held = given.flatMap((capture, index) => {
    if (typeof capture === "string") return [];

    const unnamed = alone ? "input" : `input-${index + 1}`;
    if (capture instanceof Uint8Array) return memoryInput(unnamed, capture, alone);
    const content = "text" in capture ? capture.text : capture.bytes;
    return memoryInput(capture.name ?? unnamed, content, alone);
  });

  const { inputs, spool, close } = await openPaths(paths);
  try {
    return await use([...inputs, ...held], spool);
  } finally {
    await close();
  }
}
