import { useLayoutEffect } from "hono/jsx/dom";
import { describeDamage } from "../../../analysis/damage.ts";
import { printable } from "../../../report/printable.ts";
import type { AnalysedBundle, BundleView } from "../../../service/views.ts";
import { QuestionTab } from "../ask/question.tsx";
import { TrialTab } from "../ask/trial.tsx";
import { get, refresh } from "../core/api.ts";
import { useLoad } from "../core/load.ts";
import { MapTab } from "../map/tab.tsx";
import { TraceTab } from "../trace/tab.tsx";
import { PageHeader, Tabs } from "../ui/layout.tsx";
import { AwaitPage, Callout } from "../ui/states.tsx";
import { ClusterLink, Time } from "../ui/text.tsx";
import type { View } from "../ui/view.ts";
import { analyseAgain, BundleActions } from "./actions.tsx";
import { CompareTab } from "./compare.tsx";
import { DiagnosisTab } from "./diagnosis.tsx";
import { FilesTab, Originals } from "./files.tsx";
import { BundleBadge } from "./list.tsx";
import { ReachabilityTab } from "./reachability.tsx";
import { bareSummary } from "./summary.ts";

const TABS = [
  { path: "", label: "Diagnosis", Content: DiagnosisTab },
  { path: "map", label: "Map", Content: MapTab },
  { path: "why", label: "Why", Content: QuestionTab },
  { path: "try", label: "Try", Content: TrialTab },
  { path: "reachability", label: "Reachability", Content: ReachabilityTab },
  { path: "trace", label: "Trace", Content: TraceTab },
  { path: "files", label: "Files", Content: FilesTab },
  { path: "compare", label: "Compare", Content: CompareTab },
] as const;

function isPending({ status }: BundleView): boolean {
  return status === "queued" || status === "running";
}

export function BundlePage({ id, tab }: { id: string; tab: string }): View {
  const loaded = useLoad<BundleView>(`/v1/bundles/${id}`);

  // The server holds this request until the analysis ends.
  useLayoutEffect(() => {
    if (!loaded.data || !isPending(loaded.data)) return;

    let isWatching = true;
    const reload = (): void => {
      if (isWatching) refresh();
    };
    get(`/v1/bundles/${id}?wait=20`).then(reload, () => setTimeout(reload, 2000));
    return () => {
      isWatching = false;
    };
  }, [loaded.data]);

  return <AwaitPage loaded={loaded} show={(bundle) => <Bundle bundle={bundle} tab={tab} />} />;
}

function Bundle({ bundle, tab }: { bundle: BundleView; tab: string }): View {
  const parent = { href: "/bundles", label: "Bundles", here: bundle.id };
  return (
    <div class="stack">
      <PageHeader
        title={printable(bundle.name)}
        parent={parent}
        actions={<BundleActions bundle={bundle} />}
      >
        <BundleBadge bundle={bundle} />
        {bundle.verdict === "faults" && <span>{bareSummary(bundle)}</span>}
        {bundle.cluster && <ClusterLink cluster={bundle.cluster} />}
        <span>
          Uploaded <Time at={bundle.uploadedAt} />
        </span>
      </PageHeader>
      <Progress bundle={bundle} />
      {"findings" in bundle ? <Report report={bundle} tab={tab} /> : <Originals bundle={bundle} />}
    </div>
  );
}

function Progress({ bundle }: { bundle: BundleView }): View | null {
  const stale = "findings" in bundle ? " The report below is the earlier one." : "";
  if (isPending(bundle)) {
    return (
      <div role="status" class="pending">
        <Callout
          tone="accent"
          icon="again"
          title={bundle.status === "queued" ? "Waiting for its turn" : "Analysing"}
        >
          <p>This page updates by itself.{stale}</p>
        </Callout>
      </div>
    );
  }
  if (bundle.status !== "failed") return null;

  return (
    <Callout tone="bad" icon="alert" title="The analysis failed">
      <p>
        {bundle.error?.detail}
        {stale}
      </p>
      <button type="button" class="link" onClick={() => analyseAgain(bundle.id)}>
        Analyse again
      </button>
    </Callout>
  );
}

function Report({ report, tab }: { report: AnalysedBundle; tab: string }): View {
  const current = TABS.find(({ path }) => path === tab) ?? TABS[0];
  const tabs = TABS.map(({ path, label }) => ({
    label,
    href: `/bundles/${report.id}${path && `/${path}`}`,
    isCurrent: path === current.path,
  }));

  const damage = describeDamage(report.damage);

  return (
    <div class="stack">
      {damage && <Callout tone="bad" icon="alert" title={printable(damage)} />}
      <Tabs label="Report" tabs={tabs} />
      <current.Content report={report} />
    </div>
  );
}
