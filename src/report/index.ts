export { renderComparisonMarkdown } from "./markdown/comparison.ts";
export { renderMarkdown } from "./markdown/report.ts";
export { renderRulePage } from "./rule-page.ts";
export { renderSarif } from "./sarif.ts";
export { renderComparisonText } from "./text/comparison.ts";
export { renderText } from "./text/report.ts";
export { renderTraceText } from "./text/trace.ts";
