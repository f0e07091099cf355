import { Buffer } from "node:buffer";
import { gunzipSync, gzipSync } from "node:zlib";
import { eq } from "drizzle-orm";
import type { Report } from "../analysis/report.ts";
import { reportParts } from "./schema.ts";
import { type Statement, type Store, writeRows } from "./store.ts";

const PART_CHARACTERS = 400_000;

export function saveReport(store: Store, bundleId: string, report: Report): Statement[] {
  const packed = gzipSync(JSON.stringify(report), { level: 3 }).toString("base64");
  const parts = Array.from(
    { length: Math.ceil(packed.length / PART_CHARACTERS) },
    (_, position) => ({
      bundleId,
      position,
      data: packed.slice(position * PART_CHARACTERS, (position + 1) * PART_CHARACTERS),
    }),
  );

  return [
    store.db.delete(reportParts).where(eq(reportParts.bundleId, bundleId)),
    ...writeRows(store, reportParts, parts),
  ];
}

export async function readReport(store: Store, bundleId: string): Promise<Report | undefined> {
  const parts = await store.db
    .select({ data: reportParts.data })
    .from(reportParts)
    .where(eq(reportParts.bundleId, bundleId))
    .orderBy(reportParts.position);
  if (parts.length === 0) return undefined;

  const packed = Buffer.from(parts.map((part) => part.data).join(""), "base64");
  return JSON.parse(gunzipSync(packed).toString());
}
