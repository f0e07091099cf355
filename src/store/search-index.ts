import { Buffer } from "node:buffer";
import { inArray, type SQL, sql } from "drizzle-orm";
import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { issues } from "./schema.ts";
import { searchWords } from "./search-terms.ts";
import type { Statement, Store } from "./store.ts";

/**
 * An FTS5 table, which drizzle-kit cannot make, so the first migration does by hand. Triggers could
 * keep it current, but D1's remote migrations are known to split a trigger at its semicolons.
 */
export const issueSearch = sqliteTable("issue_search", {
  rowid: integer("rowid").notNull(),
  terms: text("terms").notNull(),
});

/** To run before those issues are deleted. */
export function unindex({ db }: Store, whichIssues: SQL): Statement {
  const ids = db.select({ id: issues.id }).from(issues).where(whichIssues);
  return db.delete(issueSearch).where(inArray(issueSearch.rowid, ids));
}

/**
 * To run after those issues are written. Each gets a term for its cluster and one for its customer,
 * which no search can spell, so that the index narrows by those too.
 */
export function reindex(store: Store, whichIssues: SQL): Statement[] {
  const { db } = store;
  const terms = sql<string>`${issues.terms} || ' _' || ${issues.clusterId} || ' _' || hex(${issues.customer})`;
  const rows = db
    .select({ rowid: issues.id, terms: terms.as("terms") })
    .from(issues)
    .where(whichIssues);
  return [unindex(store, whichIssues), db.insert(issueSearch).select(rows)];
}

/** All of the text's words. They hold no quotation marks, so none of them is an operator. */
export function matching(text: string, customer?: string, clusterIds: readonly string[] = []): SQL {
  const words = searchWords(text);
  const required = [
    ...(words.length > 0 ? words : [""]).map((word) => [word]),
    ...(customer ? [[`_${Buffer.from(customer).toString("hex")}`]] : []),
    ...(clusterIds.length > 0 ? [clusterIds.map((id) => `_${id}`)] : []),
  ];

  const groups = required.map((any) => `(${any.map((term) => `"${term}"`).join(" OR ")})`);
  return sql`${issueSearch} match ${groups.join(" AND ")}`;
}
