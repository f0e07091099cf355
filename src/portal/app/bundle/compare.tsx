import type { Change, Comparison } from "../../../analysis/report.ts";
import { uniqueBy } from "../../../base/collections.ts";
import { count } from "../../../base/words.ts";
import { printable } from "../../../report/printable.ts";
import { describeChange, fateGroups, pathGroups } from "../../../report/wording.ts";
import type { BundleSummary, Page } from "../../../service/views.ts";
import { StateSelect } from "../ask/states.tsx";
import { ApiError, get } from "../core/api.ts";
import { clusterName } from "../core/format.ts";
import { useLoad } from "../core/load.ts";
import { hereWith, navigate, useParameter, withQuery } from "../core/router.ts";
import { Badge } from "../ui/badges.tsx";
import { type Option, Select } from "../ui/form.tsx";
import { Card } from "../ui/layout.tsx";
import { CappedTable } from "../ui/paged.tsx";
import { Await, Callout, Empty, Failure } from "../ui/states.tsx";
import type { View } from "../ui/view.ts";
import { describeAge, earlierOf } from "./captured.ts";
import type { ReportProps } from "./diagnosis.tsx";
import { SourceLink } from "./evidence.tsx";
import { FoldedFinding } from "./finding.tsx";
import { PathList } from "./reachability.tsx";

const NEWS_TONES = { good: "good", bad: "bad", open: "warn" } as const;
const CHANGE_TONES = { added: "accent", removed: "error", changed: "warn" } as const;

interface Pair {
  readonly before: string;
  readonly after: string;
}

function labelOf(bundle: BundleSummary): string {
  const cluster = bundle.cluster ? ` (${clusterName(bundle.cluster)})` : "";
  return `${printable(bundle.name)}${cluster}. ${describeAge(bundle)}`;
}

/** The same cluster's bundles, then the latest of any. */
async function candidatesFor(
  { id, cluster }: BundleSummary,
  named?: string,
): Promise<BundleSummary[]> {
  const list = (query: { cluster?: string }) =>
    get<Page<BundleSummary>>(withQuery("/v1/bundles", { ...query, status: "done" }));
  const pages = await Promise.all([list({ cluster: cluster?.id }), list({})]);

  const listed = pages.flatMap(({ items }) => items);
  if (named && !listed.some((bundle) => bundle.id === named)) {
    const found = await get<BundleSummary>(`/v1/bundles/${encodeURIComponent(named)}`).catch(
      (error) => {
        if (!(error instanceof ApiError && error.status === 404)) throw error;
      },
    );
    if (found) listed.push(found);
  }
  return uniqueBy(listed, (bundle) => bundle.id).filter((bundle) => bundle.id !== id);
}

export function CompareTab({ report }: ReportProps): View {
  const named = useParameter("with");
  const last = report.states.findLastIndex(({ cluster }) => cluster === 0);
  const isWithin = useParameter("from") !== undefined;

  return (
    <div class="stack">
      {last > 0 && !named && <WithinBundle key="states" report={report} last={last} />}
      {!isWithin && <BetweenBundles key="bundles" report={report} isOnlyWay={last < 1} />}
    </div>
  );
}

function WithinBundle({ report, last }: ReportProps & { last: number }): View {
  const { id } = report;
  const before = Number(useParameter("from") ?? 0);
  const after = Number(useParameter("to") ?? last);
  const choose = (from: string | number, to: string | number) => navigate(hereWith({ from, to }));
  const select = (label: string, value: number, onChange: (state: string) => void) => (
    <StateSelect report={report} label={label} value={value} onChange={onChange} />
  );

  return (
    <div class="stack">
      <Card title="Two states of this bundle">
        <div class="fields">
          {select("Before", before, (from) => choose(from, after))}
          {select("After", after, (to) => choose(before, to))}
        </div>
      </Card>
      <Differences
        before={id}
        after={id}
        path={withQuery(`/v1/bundles/${id}/diff`, { before, after })}
      />
    </div>
  );
}

function BetweenBundles({ report, isOnlyWay }: ReportProps & { isOnlyWay: boolean }): View {
  const named = useParameter("with");
  const chosen = useParameter("before");
  const loaded = useLoad(report.id, () => candidatesFor(report, named));

  function show(candidates: readonly BundleSummary[]): View | null {
    if (candidates.length === 0 && !named) {
      if (!isOnlyWay) return null;
      return (
        <Empty icon="bundle" title="Nothing to compare with yet">
          <p>
            Capture the cluster again after a change, and see what went, what stayed and what is
            new.
          </p>
          <a href="/upload">Upload another capture</a>
        </Empty>
      );
    }

    const other = candidates.find(({ id, cluster }) =>
      named ? id === named : cluster?.id === report.cluster?.id,
    );
    const options = candidates.map((bundle): Option => [bundle.id, labelOf(bundle)]);
    const before = other && earlierOf(report, other, chosen);
    const after = before === report ? other : report;

    return (
      <div class="stack">
        {named && !other && (
          <Failure
            key="missing"
            error={new Error(`There is no other bundle ${printable(named)}. Choose one below.`)}
          />
        )}
        <div class="card card-body">
          <Select
            label="Compare with"
            name="with"
            value={other?.id ?? ""}
            options={other ? options : [["", "Choose a bundle"], ...options]}
            onChange={(id) => navigate(hereWith({ with: id, before: null }))}
          />
          {before && after && (
            <div class="meta">
              <span>Before: {labelOf(before)}</span>
              <span>After: {labelOf(after)}</span>
              <a href={hereWith({ before: after.id })}>Swap</a>
            </div>
          )}
        </div>
        {other && !before && <OrderQuestion bundles={[other, report]} />}
        {before && after && (
          <Differences
            before={before.id}
            after={after.id}
            path={`/v1/bundles/${before.id}/diff/${after.id}`}
          />
        )}
      </div>
    );
  }
  return <Await loaded={loaded} show={show} />;
}

function OrderQuestion({ bundles }: { bundles: readonly BundleSummary[] }): View {
  return (
    <Callout tone="warn" icon="question" title="Which was captured first? Their times do not tell.">
      {bundles.map((bundle) => (
        <a href={hereWith({ before: bundle.id })}>{labelOf(bundle)}</a>
      ))}
    </Callout>
  );
}

function Differences({ before, after, path }: Pair & { path: string }): View {
  const loaded = useLoad<Comparison>(path);

  const show = (comparison: Comparison): View => {
    const later = new Set([...comparison.findings.new, ...comparison.findings.remaining]);
    return (
      <div class="stack">
        <Callout tone="accent" icon="chart" title={printable(comparison.summary)} />
        {fateGroups(comparison).map(({ heading, news, findings }) => (
          <Card
            title={heading}
            action={<Badge tone={NEWS_TONES[news]}>{count(findings.length, "finding")}</Badge>}
          >
            {findings.map((finding) => (
              <FoldedFinding bundle={later.has(finding) ? after : before} finding={finding}>
                {finding.why && <p class="strong">{printable(finding.why)}</p>}
              </FoldedFinding>
            ))}
          </Card>
        ))}
        {pathGroups(comparison).map(({ change, heading, paths }) => (
          <Card key={heading} title={heading}>
            <PathList bundle={after} paths={paths} areOpened={change === "opened"} />
          </Card>
        ))}
        <Changes before={before} after={after} comparison={comparison} />
      </div>
    );
  };
  return <Await loaded={loaded} show={show} />;
}

function Changes({ before, after, comparison }: Pair & { comparison: Comparison }): View {
  const { changes, moreChanges } = comparison;
  const row = (change: Change) => [
    <Badge tone={CHANGE_TONES[change.change]}>{change.change}</Badge>,
    change.area,
    printable(describeChange(change)),
    change.before && <SourceLink bundle={before} {...change.before} />,
    change.after && <SourceLink bundle={after} {...change.after} />,
  ];
  const columns = ["Change", "Area", "What", "Before", "After"];

  return (
    <Card title="What changed">
      {changes.length > 0 ? (
        <CappedTable label="Changes" columns={columns} rows={changes.map(row)} most={25} />
      ) : (
        <p class="muted">No difference was found in what both captured.</p>
      )}
      {moreChanges > 0 && <small>{count(moreChanges, "more change")} did not fit the list.</small>}
    </Card>
  );
}
