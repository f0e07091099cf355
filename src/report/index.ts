import type { Comparison, QuotedTrace, Report } from "../analysis/report.ts";
import type { Rule } from "../rules/rule.ts";

interface TextOptions {
  readonly colour?: boolean;
  readonly width?: number;
}

export function renderText(report: Report, _options?: TextOptions): string {
  return `${report.summary}\n`;
}
export function renderMarkdown(report: Report, _options?: { maxLength?: number }): string {
  return `${report.verdict}\n`;
}
export function renderSarif(_report: Report): string {
  return JSON.stringify({ version: "2.1.0", runs: [] });
}
export function renderTraceText(trace: QuotedTrace, _options?: TextOptions): string {
  return `${trace.outcome}\n`;
}
export function renderComparisonText(comparison: Comparison, _options?: TextOptions): string {
  return `${comparison.summary}\n`;
}
export function renderComparisonMarkdown(comparison: Comparison): string {
  return `${comparison.summary}\n`;
}
export function renderRulePage(rule: Rule): string {
  return `# ${rule.id}\n`;
}
