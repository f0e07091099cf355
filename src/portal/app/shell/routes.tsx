import type { Scope } from "../../../store/vocabulary.ts";
import { SECTIONS, type Section } from "../../sections.ts";
import { BundlesPage } from "../bundle/list.tsx";
import { BundlePage } from "../bundle/page.tsx";
import { may } from "../core/session.ts";
import { InboxPage } from "../issues/inbox.tsx";
import { IssuePage } from "../issues/page.tsx";
import { ApiPage } from "../pages/api-reference.tsx";
import { ClusterPage, ClustersPage } from "../pages/clusters.tsx";
import { PatternsPage } from "../pages/patterns.tsx";
import { RulePage, RulesPage } from "../pages/rules.tsx";
import { TokensPage } from "../pages/tokens.tsx";
import type { IconName } from "../ui/icon.tsx";
import { PageHeader } from "../ui/layout.tsx";
import type { View } from "../ui/view.ts";
import { UploadPage } from "../upload/page.tsx";

interface Route {
  readonly label: string;
  readonly icon: IconName;
  readonly scope: Scope;
  page(id: string, tab: string): View;
}

export const ROUTES: Record<Section, Route> = {
  upload: { label: "Upload", icon: "upload", scope: "upload", page: () => <UploadPage /> },
  issues: {
    label: "Issues",
    icon: "inbox",
    scope: "triage",
    page: (id) => (id ? <IssuePage id={id} /> : <InboxPage />),
  },
  bundles: {
    label: "Bundles",
    icon: "bundle",
    scope: "upload",
    page: (id, tab) => (id ? <BundlePage id={id} tab={tab} /> : <BundlesPage />),
  },
  clusters: {
    label: "Clusters",
    icon: "node",
    scope: "triage",
    page: (id) => (id ? <ClusterPage id={id} /> : <ClustersPage />),
  },
  patterns: { label: "Patterns", icon: "chart", scope: "triage", page: () => <PatternsPage /> },
  rules: {
    label: "Rules",
    icon: "book",
    scope: "upload",
    page: (id) => (id ? <RulePage id={id} /> : <RulesPage />),
  },
  api: { label: "API", icon: "code", scope: "upload", page: () => <ApiPage /> },
  tokens: { label: "Tokens", icon: "key", scope: "admin", page: () => <TokensPage /> },
};

/** The section that `/` shows. */
export function homeSection(): Section {
  return may("triage") ? "issues" : "upload";
}

export function pageAt(name: string, id: string, tab: string): View {
  const section = SECTIONS.find((each) => each === (name || homeSection()));
  if (!section) return <PageHeader title="Page not found">Choose one from the menu.</PageHeader>;

  const { scope, page } = ROUTES[section];
  if (may(scope)) return page(id, tab);
  return (
    <PageHeader title="No access">
      This page needs a token with the {scope} scope. Ask an admin.
    </PageHeader>
  );
}
