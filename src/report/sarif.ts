import type { Location, Log, Notification, ReportingDescriptor, Result } from "sarif";
import manifest from "../../package.json" with { type: "json" };
import { describeDamage } from "../analysis/damage.ts";
import type { Evidence, Finding, Fix, FixStep, Lead, Report } from "../analysis/report.ts";
import { findRule } from "../rules/find.ts";
import type { Rule, Severity } from "../rules/kit/rule.ts";
import { printable } from "./printable.ts";
import { renderRulePage } from "./rule-page.ts";

export interface SarifOptions {
  /** Their pages describe the findings. */
  readonly rules?: readonly Rule[];
  /** Turns an evidence path into one that the viewer can open, such as a path in the workspace. */
  readonly locate?: (path: string) => string;
}

type Locate = NonNullable<SarifOptions["locate"]>;

const SCHEMA =
  "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

const LEVELS: Record<Severity, Result.level> = {
  critical: "error",
  error: "error",
  warning: "warning",
  info: "note",
};

export function renderSarif(report: Report, options: SarifOptions = {}): string {
  const { locate = (path) => path, rules = [] } = options;
  const ruleIds = [...new Set(report.findings.map(({ rule }) => rule))];
  const descriptors = ruleIds.map((id) => descriptor(id, findRule(rules, id)));

  const notices = report.notices.map(
    (notice): Notification => ({
      level: "note",
      message: message(notice.message),
      locations: [location(notice, locate)],
    }),
  );

  const warning = describeDamage(report.damage);
  const damage: Notification[] = warning ? [{ level: "error", message: message(warning) }] : [];

  const reasons = (report.reasons ?? []).map(
    ({ text, evidence }): Notification => ({
      level: "warning",
      message: message(text),
      locations: evidence.map((item) => location(item, locate)),
    }),
  );

  const log: Log = {
    $schema: SCHEMA,
    version: "2.1.0",
    runs: [
      {
        tool: {
          driver: { name: "deadhop", version: manifest.version, rules: descriptors },
        },
        invocations: [
          {
            executionSuccessful: true,
            toolExecutionNotifications: [
              ...damage,
              ...reasons,
              ...report.leads.map(leadNotification),
              ...notices,
            ],
          },
        ],
        results: report.findings.map((finding) => ({
          ruleIndex: ruleIds.indexOf(finding.rule),
          ...result(finding, locate),
        })),
        properties: { verdict: report.verdict, summary: report.summary },
      },
    ],
  };
  return `${JSON.stringify(log, null, 2)}\n`;
}

function descriptor(id: string, rule: Rule | undefined): ReportingDescriptor {
  if (!rule) return { id };

  return {
    id,
    shortDescription: { text: rule.title },
    fullDescription: { text: rule.page.meaning },
    help: { text: rule.page.fix, markdown: renderRulePage(rule) },
  };
}

function result(finding: Finding, locate: Locate): Result {
  const { severity, confidence, signature, nodes, subjects, causedBy, state, muted } = finding;
  const locations = finding.evidence.map((item, id) => ({ id, ...location(item, locate) }));

  return {
    ruleId: finding.rule,
    level: LEVELS[severity],
    message: message(finding.title, finding.summary, ...describeFix(finding.fix)),
    locations: locations.slice(0, 1),
    relatedLocations: locations.slice(1),
    fingerprints: { "deadhop/v1": finding.fingerprint },
    // The only key that GitHub's code scanning matches alerts on.
    partialFingerprints: { primaryLocationLineHash: finding.fingerprint },
    suppressions: muted ? [{ kind: "external", justification: muted.reason }] : [],
    properties: { severity, confidence, signature, nodes, subjects, causedBy, state },
  };
}

function describeFix({ steps, alternatives = [] }: Fix): string[] {
  return [
    ...steps.map((step, index) => describeStep(`Fix ${index + 1}`, step)),
    ...alternatives.flatMap((other) => {
      return other.steps.map((step, index) => describeStep(index ? "Then" : "Or instead", step));
    }),
  ];
}

function describeStep(label: string, { text, command, snippet, disruptive }: FixStep): string {
  const heading = `${label}${disruptive ? " (disruptive)" : ""}:`;
  return [heading, text, snippet, command].filter(Boolean).join(" ");
}

function leadNotification({ rule, why, collect }: Lead): Notification {
  const commands = collect.map(({ on, command }) => `On ${on}: ${command}`);
  return { level: "note", message: message(`Lead, ${rule}: ${why}`, ...commands) };
}

function location(at: Pick<Evidence, "path"> & Partial<Evidence>, locate: Locate): Location {
  const { path, line, text, note } = at;
  // A lone surrogate, which encodeURIComponent refuses, does not survive encoding.
  const wellFormed = new TextDecoder().decode(new TextEncoder().encode(locate(path)));
  const uri = wellFormed.split("/").map(encodeURIComponent).join("/");
  const snippet = text === undefined ? undefined : { text };

  return {
    physicalLocation: {
      artifactLocation: { uri },
      region: line ? { startLine: line, snippet } : undefined,
    },
    message: note ? message(note) : undefined,
  };
}

/** In SARIF's plain text, square brackets make links and braces make placeholders. */
function message(...paragraphs: string[]): { text: string } {
  const text = paragraphs.map(printable).join("\n\n");
  return { text: text.replace(/[\\[\]]/g, "\\$&").replace(/[{}]/g, "$&$&") };
}
