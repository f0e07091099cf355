import { useState } from "hono/jsx/dom";
import type { Captured } from "../../../analysis/report.ts";
import { TOPIC_WORDS } from "../../../analysis/topic-words.ts";
import { groupBy, unique } from "../../../base/collections.ts";
import { listOf } from "../../../base/words.ts";
import type { Topic } from "../../../model/facts/topic.ts";
import { describeRuleCounts, describeUnchecked } from "../../../report/coverage.ts";
import { printable } from "../../../report/printable.ts";
import { place } from "../../../report/wording.ts";
import type { BundleDetail, Page, SourceFileView } from "../../../service/views.ts";
import { change } from "../core/api.ts";
import { byteSize, exactTime } from "../core/format.ts";
import { useLoad } from "../core/load.ts";
import { withQuery } from "../core/router.ts";
import { may } from "../core/session.ts";
import { Badge, type Tone } from "../ui/badges.tsx";
import { FormDialog, Opener } from "../ui/dialog.tsx";
import { FilterBox } from "../ui/form.tsx";
import { Card, Table } from "../ui/layout.tsx";
import { CappedTable, List } from "../ui/paged.tsx";
import { Await } from "../ui/states.tsx";
import type { View } from "../ui/view.ts";
import type { ReportProps } from "./diagnosis.tsx";
import { SourceLink } from "./evidence.tsx";
import { Commands } from "./fix.tsx";

export function FilesTab({ report }: ReportProps): View {
  const { coverage, notices } = report;
  return (
    <div class="stack">
      <Card key="coverage" title="What was captured, and what was missing">
        <Coverage report={report} />
        {coverage.collect.length > 0 && <Commands commands={coverage.collect} />}
      </Card>
      <Card key="rules" title={describeRuleCounts(report)}>
        <Sentences
          sentences={describeUnchecked(report, true)}
          none="Every rule had what it needs."
        />
      </Card>
      <Sources report={report} />
      <Card key="notices" title="Skipped, cut or not understood">
        <Sentences
          sentences={notices.map((notice) => `${place(notice)}: ${notice.message}`)}
          none="Nothing."
        />
      </Card>
      <Originals bundle={report} />
    </div>
  );
}

function Sentences({ sentences, none }: { sentences: readonly string[]; none: string }): View {
  if (sentences.length === 0) return <p class="muted">{none}</p>;

  return <List items={sentences} most={8} row={(sentence) => <li>{printable(sentence)}</li>} />;
}

function Coverage({ report: { coverage } }: ReportProps): View {
  const badges = (topics: readonly Topic[], tone: Tone): View => (
    <div class="badges">
      {topics.map((topic) => (
        <Badge tone={tone}>{TOPIC_WORDS[topic]}</Badge>
      ))}
    </div>
  );
  const row = (name: string, { present, partial, missing }: Captured<Topic>) => [
    <strong>{printable(name)}</strong>,
    badges(present, "good"),
    badges(partial, "warn"),
    badges(missing, "plain"),
  ];

  const alike = groupBy(coverage.nodes, ({ present, partial }) => `${present} / ${partial}`);
  const hosts = [...alike.values()].map((nodes) => {
    const names = nodes.map(({ name }) => name);
    return row(listOf(names, 4), nodes[0]);
  });
  return (
    <Table
      label="Coverage"
      columns={["Where", "Captured", "In part", "Missing"]}
      rows={[row("Cluster", coverage.cluster), ...hosts]}
    />
  );
}

function Sources({ report }: ReportProps): View {
  const loaded = useLoad<Page<SourceFileView>>(`/v1/bundles/${report.id}/sources`);
  const [filter, setFilter] = useState("");
  const sourcesOf = groupBy(report.sources, ({ path }) => path);

  function row({ path, lines }: SourceFileView) {
    const sources = sourcesOf.get(path) ?? [];
    const listed = (values: string[]): string => printable(listOf(unique(values), 4));
    return [
      <SourceLink bundle={report.id} path={path} />,
      listed(sources.map(({ kind }) => kind)),
      listed(sources.flatMap(({ node }) => node ?? [])),
      listed(sources.map(({ completeness }) => completeness)),
      lines.toLocaleString("en"),
    ];
  }

  function table({ items }: Page<SourceFileView>): View {
    const files = items.filter(({ path }) => path.toLowerCase().includes(filter));
    if (files.length === 0) return <p class="muted">No file has that in its path.</p>;
    const rows = files.sort((a, b) => a.path.localeCompare(b.path)).map(row);
    const columns = ["File", "Read as", "Host", "Completeness", "Lines"];
    return <CappedTable label="Files" columns={columns} rows={rows} most={15} />;
  }

  return (
    <Card title="Redacted files" action={<FilterBox label="Filter files" onInput={setFilter} />}>
      <Await loaded={loaded} show={table} />
    </Card>
  );
}

function RemoveDialog({ id, name }: { id: string; name: string }): View {
  return (
    <FormDialog
      title={`Remove ${printable(name)}?`}
      submit="Remove"
      done="File removed"
      dangerous
      onSubmit={() => change("DELETE", withQuery(`/v1/bundles/${id}/files`, { name }))}
    >
      <p>It is deleted for good, and the bundle is analysed again without it.</p>
    </FormDialog>
  );
}

export function Originals({ bundle }: { bundle: Pick<BundleDetail, "id" | "files"> }): View {
  const canRemove = may("triage") && bundle.files.length > 1;
  const columns = ["Name", "Size", "Kept until", ...(canRemove ? ["Action"] : [])];
  const rows = bundle.files.map(({ name, size, expired, expiresAt }) => [
    may("admin") && !expired ? (
      <a href={withQuery(`/v1/bundles/${bundle.id}/original`, { name })} download="">
        {printable(name)}
      </a>
    ) : (
      printable(name)
    ),
    byteSize(size),
    expired ? <Badge>Expired</Badge> : exactTime(expiresAt),
    ...(canRemove
      ? [
          !expired && (
            <Opener
              class="small destructive"
              dialog={() => <RemoveDialog id={bundle.id} name={name} />}
            >
              Remove<span class="unseen"> {printable(name)}</span>
            </Opener>
          ),
        ]
      : []),
  ]);

  return (
    <Card title="Original uploads">
      <p class="muted">
        They can hold secrets, so they expire, and only an admin can download them. The report and
        the redacted files stay.
      </p>
      <CappedTable label="Originals" columns={columns} rows={rows} most={10} />
    </Card>
  );
}
