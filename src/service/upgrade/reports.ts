import { and, eq, exists, isNull, sql } from "drizzle-orm";
import { redactText } from "../../intake/index.ts";
import { readReport, saveReport } from "../../store/reports.ts";
import { type Bundle, bundles, upgrades } from "../../store/schema.ts";
import { ensure, type Statement, type Store } from "../../store/store.ts";
import { runTask } from "../bundles/reading.ts";
import type { Context } from "../context.ts";
import { errorFields } from "../log.ts";
import { problemOf } from "../problem.ts";
import { MINUTE } from "../time.ts";
import { type Rekeyed, rekey } from "./heirs.ts";

/** Attempts within one minute count as one, so an outage of storage has this many minutes. */
const MOST_ATTEMPTS = 10;

export async function nextToRekey({ db }: Store, clusterId: string): Promise<Bundle | undefined> {
  const row = await db
    .select({ bundle: bundles })
    .from(bundles)
    .leftJoin(upgrades, eq(upgrades.bundleId, bundles.id))
    .where(and(eq(bundles.clusterId, clusterId), isNull(upgrades.heirs)))
    .limit(1)
    .get();
  return row?.bundle;
}

/** Counted first, since running out of memory gives no chance to count it after. */
async function countAttempt({ db }: Store, bundleId: string): Promise<number> {
  const now = Date.now();
  const isLater = sql`${upgrades.attemptedAt} <= ${now - MINUTE}`;
  const [row] = await db
    .insert(upgrades)
    .values({ bundleId, attempts: 1, attemptedAt: now })
    .onConflictDoUpdate({
      target: upgrades.bundleId,
      set: {
        attempts: sql`${upgrades.attempts} + (${isLater})`,
        attemptedAt: sql`iif(${isLater}, ${now}, ${upgrades.attemptedAt})`,
      },
    })
    .returning();
  return row?.attempts ?? 1;
}

/** A bundle that can no longer be analysed keeps the fingerprints that it has. */
async function analyseAgain(context: Context, bundle: Bundle): Promise<Rekeyed> {
  const { store, log } = context;
  const attempts = await countAttempt(store, bundle.id);
  const stored = await readReport(store, bundle.id);
  if (!stored || stored.findings.length === 0) return { heirs: {} };

  if (attempts > MOST_ATTEMPTS) {
    log("warn", "bundle not upgraded", { bundle: bundle.id, attempts });
    return { heirs: {} };
  }
  try {
    return rekey(stored, await runTask(context, bundle.id, "analyse", { mutes: [] }));
  } catch (error) {
    const mayPass = (problemOf(error)?.status ?? 500) >= 500;
    if (mayPass) throw error;
    log("warn", "bundle not upgraded", { bundle: bundle.id, ...errorFields(error) });
    return { heirs: {} };
  }
}

/** An earlier release stored it as it was typed. */
function redactSymptom({ db }: Store, { id, symptom }: Bundle): Statement[] {
  if (!symptom) return [];
  const asRead = and(eq(bundles.id, id), eq(bundles.symptom, symptom));
  return [
    db
      .update(bundles)
      .set({ symptom: redactText(symptom) })
      .where(asRead),
  ];
}

/** Stores the report with today's fingerprints, together with what each earlier one became. */
export async function rekeyReport(context: Context, bundle: Bundle): Promise<void> {
  const { store } = context;
  const { heirs, report } = await analyseAgain(context, bundle);
  const undone = and(eq(upgrades.bundleId, bundle.id), isNull(upgrades.heirs));

  await store.atomic([
    ensure(store, exists(store.db.select().from(upgrades).where(undone))),
    store.db
      .update(upgrades)
      .set({ heirs, toRefile: report !== undefined })
      .where(undone),
    ...(report ? saveReport(store, bundle.id, report) : []),
    ...redactSymptom(store, bundle),
  ]);
}
