import { Buffer } from "node:buffer";
import { and, desc, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import type { SQLiteSelect } from "drizzle-orm/sqlite-core";
import { parseJson } from "../base/json.ts";
import { Problem } from "./problem.ts";
import type { Page } from "./views.ts";

export interface PageRequest {
  readonly limit: number;
  readonly cursor?: string;
}

type Position = readonly (string | number)[];

export function readCursor(cursor: string, length: number): Position {
  const position = parseJson(Buffer.from(cursor, "base64url").toString());

  const isValue = (value: unknown) => typeof value === "string" || Number.isSafeInteger(value);
  if (Array.isArray(position) && position.length === length && position.every(isValue)) {
    return position;
  }
  throw new Problem("invalid-request", "cursor: pass the `next` of the page before, unchanged.");
}

/** The drivers bind every number as a float, which the search index cannot seek to. */
function bound(value: string | number): SQL {
  return typeof value === "number" ? sql`cast(${value} as integer)` : sql`${value}`;
}

/** Newest first, from a position in an index and not by offset, so every page costs the same. */
export function newestFirst<Query extends SQLiteSelect>(
  query: Query,
  { cursor, limit }: PageRequest,
  columns: SQLWrapper[],
  ...conditions: (SQL | undefined)[]
): Query {
  const list = (items: SQLWrapper[]) => sql.join(items, sql`, `);
  const position = cursor && readCursor(cursor, columns.length).map(bound);
  const after = position ? sql`(${list(columns)}) < (${list(position)})` : undefined;
  return query
    .where(and(after, ...conditions))
    .orderBy(...columns.map(desc))
    .limit(limit + 1);
}

/** `rows` holds one more than the limit if there is a next page. */
export function pageOf<Row, Item>(
  rows: readonly Row[],
  { limit }: PageRequest,
  positionOf: (row: Row) => Position,
  view: (row: Row) => Item,
): Page<Item> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    items: rows.slice(0, limit).map(view),
    next: last ? Buffer.from(JSON.stringify(positionOf(last))).toString("base64url") : null,
  };
}
