import type { Cluster, Issue } from "../store/schema.ts";
import type { Context } from "./context.ts";
import { iso, isoOrNull } from "./time.ts";
import type { ClusterRef, IssueView } from "./views.ts";

export interface ClusterIssue {
  readonly issue: Omit<Issue, "terms">;
  readonly cluster: Cluster;
}

export function portalUrl(context: Context, page: "bundles" | "issues", id: string): string {
  return `${context.baseUrl}/${page}/${id}`;
}

export function clusterRef({ id, name, customer }: Cluster): ClusterRef {
  return { id, name, customer: customer || null };
}

export function clusterLabel({ id, name, customer }: Cluster): string {
  return [customer, name ?? `unnamed cluster ${id}`].filter(Boolean).join(" / ");
}

export function issueView(context: Context, { issue, cluster }: ClusterIssue): IssueView {
  const { fate, fateWhy, fateBundleId, fateAt } = issue;
  const id = String(issue.id);
  return {
    id,
    url: portalUrl(context, "issues", id),
    cluster: clusterRef(cluster),
    rule: issue.rule,
    signature: issue.signature,
    manual: issue.manual,
    title: issue.title,
    summary: issue.summary,
    severity: issue.severity,
    status: issue.status,
    resolution: issue.resolution,
    closedAt: isoOrNull(issue.closedAt),
    ignoredUntil: isoOrNull(issue.ignoredUntil),
    assignee: issue.assignee,
    ticket: issue.ticket,
    occurrences: issue.occurrences,
    firstSeenAt: iso(issue.firstSeenAt),
    lastSeenAt: iso(issue.lastSeenAt),
    lastBundle: issue.lastBundleId,
    fate:
      fate && fateBundleId && fateAt !== null
        ? { fate, why: fateWhy ?? "", bundle: fateBundleId, capturedAt: iso(fateAt) }
        : null,
  };
}
