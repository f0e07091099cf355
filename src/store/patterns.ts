import { and, eq, inArray, type SQL, sql } from "drizzle-orm";
import type { SQLiteColumn } from "drizzle-orm/sqlite-core";
import { issues, patterns } from "./schema.ts";
import type { Statement, Store } from "./store.ts";
import { UNRESOLVED } from "./vocabulary.ts";

// Counting every issue for each request is too slow, so the totals are kept. A change takes its
// clusters' share out first and puts it back last. Only whole clusters' shares add up, since a
// cluster counts once however many of its issues have the signature.

/** Spelled as in the index, which SQLite uses only then. */
export const NOT_WRONG = sql`status != 'wrong'`;

function addShare({ db }: Store, ofClusters: SQL, sign: 1 | -1): Statement {
  const signed = (count: SQL, { name }: SQLiteColumn) => sql<number>`${sign} * ${count}`.as(name);
  const added = (column: SQLiteColumn) => sql`${column} + excluded.${sql.identifier(column.name)}`;

  const share = db
    .select({
      signature: issues.signature,
      clusters: signed(sql`count(distinct ${issues.clusterId})`, patterns.clusters),
      issues: signed(sql`count(*)`, patterns.issues),
      unresolved: signed(sql`sum(${inArray(issues.status, [...UNRESOLVED])})`, patterns.unresolved),
      resolved: signed(sql`sum(${eq(issues.status, "resolved")})`, patterns.resolved),
    })
    .from(issues)
    .where(and(ofClusters, NOT_WRONG))
    // The plus keeps SQLite from reading every issue in the order of its signature.
    .groupBy(sql`+${issues.signature}`);

  return db
    .insert(patterns)
    .select(share)
    .onConflictDoUpdate({
      target: patterns.signature,
      set: {
        clusters: added(patterns.clusters),
        issues: added(patterns.issues),
        unresolved: added(patterns.unresolved),
        resolved: added(patterns.resolved),
      },
    });
}

/** To run before any issue of some clusters is written or deleted. Give all of their issues. */
export function uncount(store: Store, ofClusters: SQL): Statement[] {
  const emptied = store.db.delete(patterns).where(eq(patterns.clusters, 0));
  return [addShare(store, ofClusters, -1), emptied];
}

/** To run afterwards, for the same clusters. */
export function recount(store: Store, ofClusters: SQL): Statement {
  return addShare(store, ofClusters, 1);
}
