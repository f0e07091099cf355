import { printable } from "../../../report/printable.ts";
import type { BundleSummary, ListedBundle } from "../../../service/views.ts";
import { hereWith, type Query, useParameter } from "../core/router.ts";
import { TermBadge } from "../ui/badges.tsx";
import { PageHeader, TableCard, Tabs } from "../ui/layout.tsx";
import { Paged } from "../ui/paged.tsx";
import { Empty } from "../ui/states.tsx";
import { ClusterLink, Ticket, Time } from "../ui/text.tsx";
import type { View } from "../ui/view.ts";
import { describeAge } from "./captured.ts";

const VIEWS: readonly { label: string; verdict?: string; status?: string }[] = [
  { label: "All" },
  { label: "Faults", verdict: "faults" },
  { label: "Inconclusive", verdict: "inconclusive" },
  { label: "Clean", verdict: "clean" },
  { label: "Failed", status: "failed" },
];

export function BundleBadge({ bundle: { status, verdict } }: { bundle: BundleSummary }): View {
  return <TermBadge term={status === "done" && verdict ? verdict : status} />;
}

export function BundlesPage(): View {
  const query = { verdict: useParameter("verdict"), status: useParameter("status") };
  const tabs = VIEWS.map(({ label, verdict, status }) => ({
    label,
    href: hereWith({ verdict, status, cursor: null }),
    isCurrent: verdict === query.verdict && status === query.status,
  }));

  const row = (bundle: ListedBundle) => [
    <div>
      <a class="title" href={`/bundles/${bundle.id}`}>
        {printable(bundle.name)}
      </a>
      {bundle.cause && <p>{printable(bundle.cause)}</p>}
      <p class="muted">{printable(bundle.error?.detail ?? bundle.summary ?? "")}</p>
    </div>,
    <BundleBadge bundle={bundle} />,
    bundle.cluster && <ClusterLink cluster={bundle.cluster} />,
    bundle.ticket && <Ticket ticket={bundle.ticket} />,
    <div>
      <Time at={bundle.uploadedAt} />
      <p class="muted">{bundle.uploadedBy}</p>
    </div>,
  ];

  return (
    <div class="stack">
      <PageHeader title="Bundles">Every upload, newest first.</PageHeader>
      <Tabs label="Verdict" tabs={tabs} />
      <Paged<ListedBundle>
        path="/v1/bundles"
        query={query}
        empty={
          <Empty icon="bundle" title="No bundles here">
            <a href="/upload">Upload a capture, or try the example</a>
          </Empty>
        }
        show={(bundles) => (
          <TableCard
            folds
            label="Bundles"
            columns={["Bundle", "Verdict", "Cluster", "Ticket", "Uploaded"]}
            rows={bundles.map(row)}
          />
        )}
      />
    </div>
  );
}

/** For a side column. */
export function ShortBundleList({ query }: { query: Query }): View {
  const list = (bundles: readonly BundleSummary[]): View => (
    <ul class="rows">
      {bundles.map((bundle) => (
        <li>
          <div class="grow">
            <a href={`/bundles/${bundle.id}`}>{printable(bundle.name)}</a>
            <p class="muted">{describeAge(bundle)}</p>
          </div>
          <BundleBadge bundle={bundle} />
        </li>
      ))}
    </ul>
  );
  return (
    <Paged
      path="/v1/bundles"
      query={{ ...query, limit: 8 }}
      parameter="bundles"
      empty={<p class="muted">None.</p>}
      show={list}
    />
  );
}
