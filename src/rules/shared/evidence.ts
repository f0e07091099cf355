import type { ClaimId } from "../../model/message-ids.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Citation, cite, type Located } from "../../model/source.ts";

/** A citation of a fact that may not have been captured, for spreading into a list. */
export function citeIf(at: Located | undefined, note?: string): Citation[] {
  return at ? [cite(at, note)] : [];
}

/** The first sentence that makes each of these claims. */
export function reported(snapshot: Snapshot, ...ids: readonly ClaimId[]): Citation[] {
  return ids.flatMap((id) => citeIf(snapshot.claims(id)[0], "as reported"));
}

/** Pods come and go within this time, so captures further apart cannot be compared. */
const ONE_MOMENT_MS = 10 * 60_000;
/** A thread dates only its posts, and a reply within the hour is about the same trouble. */
const ONE_EXCHANGE_MS = 60 * 60_000;

/** Whether two facts are known to have been captured at different times. */
export function capturedApart(a: Located, b: Located): boolean {
  const [first, second] = [a.source.capturedAt, b.source.capturedAt];
  if (first === undefined || second === undefined) return false;

  const byPosts = a.source.path === b.source.path && a.source.post !== b.source.post;
  return Math.abs(first - second) > (byPosts ? ONE_EXCHANGE_MS : ONE_MOMENT_MS);
}
