import type { Evidence } from "../../analysis/report.ts";
import type { Command, Severity } from "../../rules/rule.ts";
import { commandsByPlace, place } from "../wording.ts";
import type { Page, Style } from "./page.ts";

export const SEVERITY_STYLES: Record<Severity, Style> = {
  critical: "red",
  error: "red",
  warning: "yellow",
  info: "cyan",
};

export function writeEvidence(page: Page, evidence: readonly Evidence[], most: number): void {
  page.some(evidence, most, (item) => {
    page.say(item.note ? `${place(item)} — ${item.note}` : place(item), { style: "dim" });
    page.within("│ ", () => page.say(item.text));
  });
}

export function writeCommands(page: Page, commands: readonly Command[]): void {
  page.some(commandsByPlace(commands), 6, ([on, lines]) => {
    page.say(`On ${on}:`);
    page.within("  ", () => page.code(lines.join("\n")));
  });
}

export function writeBlock(page: Page, heading: string, write: () => void): void {
  page.gap();
  page.say(heading, { style: "bold" });
  page.within("  ", write);
}
