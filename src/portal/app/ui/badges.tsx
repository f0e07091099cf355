import type { Report } from "../../../analysis/report.ts";
import type { Severity } from "../../../rules/kit/rule.ts";
import type { BundleStatus, IssueStatus } from "../../../store/vocabulary.ts";
import type { Trace } from "../../../trace/types.ts";
import { capitalised } from "../core/format.ts";
import { Icon, type IconName } from "./icon.tsx";
import type { Parent, View } from "./view.ts";

export type Tone = "bad" | "error" | "warn" | "good" | "accent" | "plain";

type Term = Severity | IssueStatus | BundleStatus | Report["verdict"] | Trace["outcome"];

export const TONES: Record<Term, Tone> = {
  critical: "bad",
  error: "error",
  warning: "warn",
  info: "plain",
  open: "accent",
  regressed: "bad",
  resolved: "good",
  ignored: "plain",
  wrong: "plain",
  queued: "accent",
  running: "accent",
  done: "good",
  failed: "bad",
  faults: "bad",
  clean: "good",
  inconclusive: "warn",
  delivered: "good",
  refused: "bad",
  dropped: "bad",
  unreachable: "bad",
  mixed: "error",
  unknown: "warn",
};

export function Badge({ tone = "plain", children }: Parent & { tone?: Tone }): View {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** A word of the API's vocabulary, in its colour. */
export function TermBadge({ term }: { term: Term }): View {
  return (
    <Badge tone={TONES[term]}>{term === "wrong" ? "Wrong diagnosis" : capitalised(term)}</Badge>
  );
}

export function Mark({ tone, icon }: { tone: Tone; icon: IconName }): View {
  return (
    <span class={`mark ${tone}`}>
      <Icon name={icon} />
    </span>
  );
}
