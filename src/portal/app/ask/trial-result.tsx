import type { Evidence, Finding, Trial } from "../../../analysis/report.ts";
import { renderTrialMarkdown } from "../../../report/markdown/trial.ts";
import { printable } from "../../../report/printable.ts";
import { placeOfChange, TRIAL_HEADINGS } from "../../../report/trial.ts";
import { describeChange } from "../../../report/wording.ts";
import { Badge, type Tone } from "../ui/badges.tsx";
import { List } from "../ui/paged.tsx";
import type { View } from "../ui/view.ts";
import { Assumptions } from "./checklist.tsx";
import { ShareActions } from "./reply.tsx";

interface Item {
  readonly text: string;
  readonly detail?: string;
  /** The line of the change. It is in no stored file, so it is quoted and not linked. */
  readonly at?: Evidence;
}

type Section = readonly [heading: string, tone: Tone, items: readonly Item[]];

function findingItem({ title, summary, cause, why }: Finding & { why?: string }): Item {
  return { text: title, detail: cause ? summary : why, at: cause };
}

/** The most worrying first, without the empty ones. */
function sectionsOf({
  findings,
  paths,
  refused,
  notModelled,
  unchanged,
  changes,
}: Trial): Section[] {
  const pathItems = (change: keyof Trial["paths"]): Item[] =>
    paths[change].map(({ description, reason, cause }) => {
      return { text: description, detail: reason, at: change === "healed" ? undefined : cause };
    });
  const unsettled = [...findings.relieved, ...findings.notChecked];
  const made = changes.map((each) => ({ text: `${describeChange(each)} (${each.change})` }));

  const sections: Section[] = [
    [TRIAL_HEADINGS.refused, "bad", refused],
    [TRIAL_HEADINGS.broke, "bad", pathItems("broke")],
    [TRIAL_HEADINGS.new, "bad", findings.new.map(findingItem)],
    [TRIAL_HEADINGS.opened, "warn", pathItems("opened")],
    [TRIAL_HEADINGS.closed, "warn", pathItems("closed")],
    [TRIAL_HEADINGS.notModelled, "warn", notModelled],
    [TRIAL_HEADINGS.unsettled, "warn", unsettled.map(findingItem)],
    [TRIAL_HEADINGS.healed, "good", pathItems("healed")],
    [TRIAL_HEADINGS.gone, "good", findings.gone.map(findingItem)],
    ["Findings that stay", "plain", findings.remaining.map(findingItem)],
    ["Changes nothing", "plain", unchanged],
    ["What it changes", "plain", made],
  ];
  return sections.filter(([, , items]) => items.length > 0);
}

interface Props {
  readonly bundle: string;
  readonly title: string;
  readonly trial: Trial;
}

export function TrialResult({ bundle, title, trial }: Props): View {
  const sections = sectionsOf(trial);
  return (
    <section class={`card finding ${sections[0]?.[1] ?? "plain"}`}>
      <div class="finding-head">
        <div class="actions">
          <span class="eyebrow grow">Tried on the model</span>
          <ShareActions bundle={bundle} markdown={renderTrialMarkdown(trial)} />
        </div>
        <h2>{title}</h2>
        <p>{printable(trial.summary)}</p>
      </div>
      {sections.map(([heading, tone, items]) => (
        <section key={heading} class="part" aria-label={heading}>
          <h3>
            <Badge tone={tone}>{items.length}</Badge> {heading}
          </h3>
          <List items={items} most={5} row={row} />
        </section>
      ))}
      {trial.assumptions.length > 0 && (
        <div key="assumed" class="part">
          <Assumptions assumptions={trial.assumptions} />
        </div>
      )}
    </section>
  );
}

function row({ text, detail, at }: Item): View {
  return (
    <li>
      <div class="grow">
        <p>{printable(text)}</p>
        {detail && <p class="muted">{printable(detail)}</p>}
        {at && (
          <small>
            {printable(placeOfChange(at))}: <code>{printable(at.text)}</code>
          </small>
        )}
      </div>
    </li>
  );
}
