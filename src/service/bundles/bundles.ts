import { and, eq, exists, type SQL, sql } from "drizzle-orm";
import type { SQLiteUpdateSetSource } from "drizzle-orm/sqlite-core";
import type { Report } from "../../analysis/report.ts";
import { readReport } from "../../store/reports.ts";
import { type Bundle, bundles } from "../../store/schema.ts";
import { ensure, type Statement, type Store } from "../../store/store.ts";
import { hasScope, type Principal } from "../access/access.ts";
import { noSuch, Problem } from "../problem.ts";

export async function findBundle({ db }: Store, id: string): Promise<Bundle | undefined> {
  return db.select().from(bundles).where(eq(bundles.id, id)).get();
}

/** To an upload token, another's bundle is the same as none. */
export async function getBundle(store: Store, id: string, asker?: Principal): Promise<Bundle> {
  const bundle = await findBundle(store, id);
  if (bundle && (!asker || hasScope(asker, "triage") || bundle.uploaderId === asker.id)) {
    return bundle;
  }
  throw noSuch("bundle", id);
}

export function notAnalysed(bundle: Bundle): Problem {
  const { id, status, error } = bundle;
  if (!error) return new Problem("conflict", `Bundle ${id} is ${status}. Wait until it is done.`);
  return new Problem("conflict", `Bundle ${id} has no report. ${error.detail}`, {
    hint: `POST /v1/bundles/${id}/analysis tries again.`,
  });
}

export async function getReport(store: Store, bundle: Bundle): Promise<Report> {
  const report = await readReport(store, bundle.id);
  if (!report) throw notAnalysed(bundle);
  return report;
}

export function samePack({ pack }: Bundle): SQL {
  return sql`${bundles.pack} ->> 'key' is ${pack?.key ?? null}`;
}

/** Aborts its batch if the bundle has been deleted, moved or queued again since it was read. */
export function unchanged(store: Store, bundle: Bundle, ...also: SQL[]): Statement {
  const same = and(
    eq(bundles.id, bundle.id),
    eq(bundles.revision, bundle.revision),
    sql`${bundles.clusterId} is ${bundle.clusterId}`,
    ...also,
  );
  return ensure(store, exists(store.db.select({ id: bundles.id }).from(bundles).where(same)));
}

export function updateBundle(
  { db }: Store,
  id: string,
  fields: SQLiteUpdateSetSource<typeof bundles>,
  ...only: (SQL | undefined)[]
) {
  return db
    .update(bundles)
    .set(fields)
    .where(and(eq(bundles.id, id), ...only));
}
