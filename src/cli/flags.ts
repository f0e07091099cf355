import { type Command, InvalidArgumentError, Option } from "commander";
import type { Format } from "./output.ts";
import { THRESHOLDS } from "./threshold.ts";

// Flags that several commands share.

export function wholeNumber(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number.");
}

function isoTime(text: string): number {
  const time = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text) : Number.NaN;
  if (!Number.isNaN(time)) return time;
  throw new InvalidArgumentError("Write it as in 2026-03-01T14:30:00Z.");
}

function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export function formatFlag(formats: readonly Format[]): Option {
  return new Option("-f, --format <format>", "text by default").choices(formats);
}

export function addOutputFlags(command: Command, formats: readonly Format[]): void {
  command
    .addOption(formatFlag(formats))
    .option("-o, --output <file>", "write to a file; .json, .md or .sarif picks the format")
    .option("-v, --verbose", "fold nothing in the text");
}

export function addLimitFlag(command: Command): void {
  command.option("--limit <name=value>", "change an input limit, as in uploadBytes=8G", repeated);
}

export function addRulesFlag(command: Command): void {
  command.option("--rules <file>", "run a module of your own rules too; can be repeated", repeated);
}

export function addJudgementFlags(command: Command): void {
  const failOn = new Option("--fail-on <level>", "exit with 1 at or above this level");

  command
    .addOption(failOn.choices(THRESHOLDS).default("error"))
    .option("--mute <id=reason>", "mute a rule or a fingerprint; can be repeated", repeated)
    .option("--config <file>", "a file of mutes (default: .deadhop.yml, if there is one)")
    .option("--no-config", "ignore .deadhop.yml");
}

export function addAnalysisFlags(command: Command): void {
  command
    .argument("[path...]", "a file, folder or archive, or - for standard input")
    .option("--symptom <text>", "what is wrong, in your own words; it ranks the leads")
    .option("--captured-at <time>", "for files that do not tell their own time", isoTime);

  addOutputFlags(command, ["text", "json", "markdown", "sarif"]);
  addJudgementFlags(command);
  addLimitFlag(command);
}

export function addExamples(command: Command, ...lines: string[]): void {
  command.addHelpText("after", `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`);
}

/** A command is imported when it runs, so that none pays for another's libraries. */
export function lazily<Given extends unknown[]>(
  load: () => Promise<{ run(...given: Given): Promise<void> }>,
) {
  return async (...given: Given): Promise<void> => (await load()).run(...given);
}
