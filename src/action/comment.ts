import { createHash } from "node:crypto";
import type { Finding, Report } from "../analysis/report.ts";
import { renderMarkdown } from "../report/index.ts";
import type { StoredReport } from "../report/stored.ts";
import { type Conversation, MARKER_START } from "./conversation.ts";

const COMMENT_CHARACTERS = 65_536;

const NOTHING_NOW = "deadhop no longer finds anything to analyse here.";

export function faultsIn({ findings }: Report): Finding[] {
  return findings.filter(({ severity, muted }) => severity !== "info" && !muted);
}

export function hasNews(report: Report): boolean {
  return [faultsIn(report), report.latent, report.leads].some((items) => items.length > 0);
}

/**
 * Keeps this cluster's one comment true, and gives its address. Without news it starts none.
 * With `announce`, a new fault gets a new comment, because GitHub tells nobody of an edit.
 */
export async function keepComment(
  conversation: Conversation,
  report: StoredReport | undefined,
  { cluster, announce }: { cluster: string; announce: boolean },
): Promise<string | undefined> {
  const key = createHash("sha256").update(cluster).digest("hex").slice(0, 16);
  const marker = `${MARKER_START}${key} -->\n`;
  const maxBytes = COMMENT_CHARACTERS - marker.length;
  const text = report && renderMarkdown(report, { maxBytes, countOtherClusters: true });
  const body = (marker + (text ?? NOTHING_NOW)).trimEnd();

  const earlier = conversation.comments.findLast(
    (comment) => comment.isOwn && comment.body.startsWith(marker.trimEnd()),
  );
  if (!earlier) return report && hasNews(report) ? conversation.post(body) : undefined;
  if (earlier.body === body) return earlier.url;

  const isNew = ({ fingerprint }: Finding): boolean =>
    body.includes(fingerprint) && !earlier.body.includes(fingerprint);
  if (!announce || !report || !faultsIn(report).some(isNew)) {
    return conversation.edit(earlier.id, body);
  }

  const url = await conversation.post(body);
  await conversation.edit(earlier.id, `${marker}There is a [newer answer](${url}) below.`);
  return url;
}
