import type { D1Database } from "@cloudflare/workers-types/index.ts";
import { drizzle } from "drizzle-orm/d1";
import { LATEST_MIGRATION, NEWER_DATABASE } from "./migrations.ts";
import type { Store } from "./store.ts";

export function openD1(binding: D1Database): Store {
  const db = drizzle(binding);
  return {
    db,
    async atomic([first, ...rest]) {
      if (first) await db.batch([first, ...rest]);
    },
  };
}

/** Why this release cannot use the database, if it cannot. Wrangler keeps the table read here. */
export async function schemaMismatch(binding: D1Database): Promise<string | undefined> {
  const migrated = await binding
    .prepare("select 1 from sqlite_master where name = 'd1_migrations'")
    .first();
  const applied =
    migrated &&
    (await binding.prepare("select max(name) as name from d1_migrations").first("name"));

  const expected = `${LATEST_MIGRATION.tag}.sql`;
  if (applied === expected) return undefined;
  if (typeof applied === "string" && applied > expected) return NEWER_DATABASE;
  return "The database lacks a migration. Run: npx wrangler d1 migrations apply DB --remote";
}
