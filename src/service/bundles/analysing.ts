import { and, eq, inArray, lte, type SQL, sql } from "drizzle-orm";
import type { Mute } from "../../analysis/index.ts";
import type { Report } from "../../analysis/report.ts";
import { saveReport } from "../../store/reports.ts";
import { type Bundle, bundles } from "../../store/schema.ts";
import { retryingRaces, type Store } from "../../store/store.ts";
import { identify } from "../clusters.ts";
import type { Context } from "../context.ts";
import { fileBundle } from "../issues/filing.ts";
import { Ledger } from "../issues/ledger.ts";
import { errorFields } from "../log.ts";
import { Problem, problemOf } from "../problem.ts";
import { MINUTE, SECOND } from "../time.ts";
import { UpgradeUnderWay, upgradedFirst } from "../upgrade/upgrade.ts";
import { findBundle, getBundle, unchanged, updateBundle } from "./bundles.ts";
import { dateBundle } from "./capture-time.ts";
import { runTask } from "./reading.ts";

const MOST_ATTEMPTS = 3;
/** Longer than a Queue lets a consumer run. */
const STUCK_AFTER = 20 * MINUTE;
const RESUMED_A_SWEEP = 200;

const unfinished = inArray(bundles.status, ["queued", "running"]);

export function isFinished(bundle: Bundle): boolean {
  return bundle.status === "done" || bundle.status === "failed";
}

export function mutesOf({ settings }: Context, bundle: Bundle): Mute[] {
  return [...bundle.mutes, ...settings.mutes];
}

export function requeue(store: Store, bundleId: string) {
  const revision = sql`${bundles.revision} + 1`;
  const fresh = { status: "queued", attempts: 0, error: null } as const;
  return updateBundle(store, bundleId, { ...fresh, revision, touchedAt: Date.now() });
}

/** The bundle is recorded as queued by now, so a lost message only delays it. */
export async function dispatch({ jobs, log }: Context, bundleId: string): Promise<void> {
  await jobs.send(bundleId).catch((error: unknown) => {
    log("warn", "analysis left for the sweep", { bundle: bundleId, ...errorFields(error) });
  });
}

/** Sends again what has not been heard of for so long that its message must be lost. */
export async function resumeStuck(context: Context, stuckAfter = STUCK_AFTER): Promise<void> {
  const { store } = context;
  const stuck = await store.db
    .select({ id: bundles.id })
    .from(bundles)
    .where(and(unfinished, lte(bundles.touchedAt, Date.now() - stuckAfter)))
    .orderBy(bundles.createdAt)
    .limit(Math.max(RESUMED_A_SWEEP, 2 * context.settings.queueLength));

  for (const { id } of stuck) {
    await dispatch(context, id);
    await updateBundle(store, id, { touchedAt: Date.now() });
  }
}

export async function waitFor(context: Context, id: string, seconds: number): Promise<Bundle> {
  const startedAt = Date.now();
  for (;;) {
    const bundle = await getBundle(context.store, id);
    const waited = Date.now() - startedAt;
    const left = seconds * SECOND - waited;
    if (isFinished(bundle) || left <= 0) return bundle;
    if (!(await context.jobs.changed(id, { left, waited }))) return getBundle(context.store, id);
  }
}

/** skipped: it was done, deleted or asked for again meanwhile, or must wait for an upgrade. */
export type Outcome = "done" | "failed" | "retry" | "skipped";

/** Safe to call any number of times, even at once: one result is stored for each revision. */
export async function runAnalysis(context: Context, bundleId: string): Promise<Outcome> {
  const { store, platform, log } = context;
  const attempts = sql`${bundles.attempts} + 1`;
  const started = { status: "running", attempts, touchedAt: Date.now() } as const;
  const [bundle] = await updateBundle(store, bundleId, started, unfinished).returning();
  if (!bundle) return "skipped";

  const sameRevision = eq(bundles.revision, bundle.revision);
  if (bundle.attempts > platform.mostStarts) return giveUp(context, bundleId, sameRevision);

  const fields = { bundle: bundleId, attempt: bundle.attempts };
  const startedAt = Date.now();
  try {
    const report = await runTask(context, bundleId, "analyse", { mutes: mutesOf(context, bundle) });
    if (!(await retryingRaces(() => finish(context, bundle, report)))) return "skipped";

    const milliseconds = Date.now() - startedAt;
    log("info", "analysis done", { ...fields, findings: report.findings.length, milliseconds });
    return "done";
  } catch (error) {
    if (error instanceof UpgradeUnderWay) return postpone(context, bundle, error);

    const problem = problemOf(error) ?? unforeseen(bundleId);
    const isInputs = problem.status < 500;
    if (isInputs) log("info", "analysis refused", { ...fields, error: problem.code });
    else log("error", "analysis failed", { ...fields, ...errorFields(error) });

    // Storage that is full or away tends to come back, so it gets every start that is allowed.
    const mostAttempts = problem.status > 500 ? platform.mostStarts : MOST_ATTEMPTS;
    if (isInputs || bundle.attempts >= mostAttempts) {
      return fail(context, bundleId, problem, sameRevision);
    }
    await updateBundle(store, bundleId, { status: "queued" }, sameRevision, unfinished);
    return "retry";
  }
}

/** It costs the bundle no attempt. After a stall, `resumeStuck` sends it again. */
async function postpone(context: Context, bundle: Bundle, why: UpgradeUnderWay): Promise<Outcome> {
  const { id, revision, attempts } = bundle;
  const queued = { status: "queued", attempts: attempts - 1 } as const;
  await updateBundle(context.store, id, queued, eq(bundles.revision, revision), unfinished);
  if (!why.isStalled) await dispatch(context, bundle.id);
  return "skipped";
}

function unforeseen(bundleId: string): Problem {
  return new Problem(
    "analysis-failed",
    `The analysis hit a fault in deadhop, which the server's log shows under ${bundleId}. ` +
      "`deadhop analyze` on the same files prints the error.",
  );
}

/** For an analysis that keeps ending without a word, as it does when memory or CPU runs out. */
export function giveUp(context: Context, bundleId: string, when?: SQL): Promise<Outcome> {
  const detail =
    "The analysis was cut off each time that it was started, most likely for lack of memory or " +
    `CPU time. ${context.platform.wayOut}`;
  return fail(context, bundleId, new Problem("analysis-failed", detail), when);
}

async function fail(context: Context, id: string, problem: Problem, when?: SQL): Promise<Outcome> {
  const { code, message } = problem;
  const isLimit = code === "over-limit" || code === "too-large";
  const detail = isLimit ? `${message} ${context.platform.wayOut}` : message;

  const failure = { status: "failed", error: { code, detail } } as const;
  const failed = await updateBundle(context.store, id, failure, unfinished, when).returning();
  return failed.length > 0 ? "failed" : "skipped";
}

/** Stores the report and its effect on issues together. False if it is no longer wanted. */
async function finish(context: Context, started: Bundle, report: Report): Promise<boolean> {
  const { store } = context;
  const bundle = await findBundle(store, started.id);
  if (bundle?.revision !== started.revision || bundle.status === "done") return false;

  const ledger = new Ledger(context);
  ledger.first(unchanged(store, bundle, eq(bundles.status, bundle.status)));

  const dated = await dateBundle(store, bundle, report);
  const cluster = await identify(ledger, bundle, report);
  if (await upgradedFirst(context, ledger.held)) return finish(context, started, report);
  await fileBundle(ledger, { bundle, cluster, ...dated }, report);

  const { verdict, summary } = report;
  const stateLines = report.sources
    .filter((source) => !source.kind.endsWith("log"))
    .reduce((sum, source) => sum + source.endLine - source.line + 1, 0);
  ledger.add(
    ...saveReport(store, bundle.id, report),
    updateBundle(store, bundle.id, { status: "done", error: null, verdict, summary, stateLines }),
  );
  await ledger.commit();
  return true;
}
