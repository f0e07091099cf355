import { useState } from "hono/jsx/dom";
import { TOPIC_WORDS } from "../../../analysis/topic-words.ts";
import { ruleSections } from "../../../report/rule-sections.ts";
import type { Rule } from "../../../rules/kit/rule.ts";
import type { Page } from "../../../service/views.ts";
import { type Loaded, useLoad } from "../core/load.ts";
import { withQuery } from "../core/router.ts";
import { may } from "../core/session.ts";
import { CodeBlock } from "../ui/copy.tsx";
import { FilterBox } from "../ui/form.tsx";
import { Card, Facts, PageHeader, TableCard } from "../ui/layout.tsx";
import { Await, AwaitPage, Empty } from "../ui/states.tsx";
import { Prose, RuleLink } from "../ui/text.tsx";
import type { View } from "../ui/view.ts";

type RuleView = Pick<Rule, "id" | "title" | "page" | "anchor" | "needs">;

export function useRules(): Loaded<Page<RuleView>> {
  return useLoad("/v1/rules");
}

function needsOf({ needs }: RuleView): string {
  return needs.map((topic) => TOPIC_WORDS[topic]).join(", ") || "Whatever was captured";
}

export function RulesPage(): View {
  const [filter, setFilter] = useState("");

  function show({ items }: Page<RuleView>): View {
    const matching = items.filter(({ id, title, page }) =>
      `${id} ${title} ${page.meaning}`.toLowerCase().includes(filter),
    );
    if (matching.length === 0) return <Empty icon="search" title="No rule matches" />;

    const rows = matching.map((rule) => [
      <RuleLink rule={rule.id} />,
      rule.title,
      <span class="muted">{needsOf(rule)}</span>,
    ]);
    return <TableCard label="Rules" columns={["Rule", "Fault", "Needs"]} rows={rows} />;
  }

  return (
    <div class="stack">
      <PageHeader title="Rules" actions={<FilterBox label="Filter rules" onInput={setFilter} />}>
        What every upload is checked for.
      </PageHeader>
      <Await loaded={useRules()} show={show} />
    </div>
  );
}

export function RulePage({ id }: { id: string }): View {
  const issues = (
    <a class="button" href={withQuery("/issues", { rule: id, status: "all" })}>
      See its issues
    </a>
  );

  const show = (rule: RuleView): View => (
    <div class="stack">
      <PageHeader
        title={rule.title}
        parent={{ href: "/rules", label: "Rules", here: rule.id }}
        actions={may("triage") && issues}
      />
      <div class="columns">
        <div class="stack">
          {ruleSections(rule).map(([heading, text]) => (
            <Card title={heading}>
              <Prose text={text} />
            </Card>
          ))}
        </div>
        <Card title="In a report">
          <Facts
            rows={[
              ["One for", rule.anchor ?? "the whole cluster"],
              ["Needs", needsOf(rule)],
            ]}
          />
          <small>To mute it on the command line:</small>
          <CodeBlock code={`--mute '${rule.id}=REASON'`} what="option" />
        </Card>
      </div>
    </div>
  );
  return <AwaitPage loaded={useLoad<RuleView>(`/v1/rules/${id}`)} show={show} />;
}
