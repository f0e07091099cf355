import type { Evidence } from "../../analysis/report.ts";
import type { Command } from "../../rules/kit/rule.ts";
import { commandsByPlace, place } from "../wording.ts";
import { code, fenced, prose } from "./escape.ts";

/** A piece of Markdown that is whole by itself. Absent pieces are skipped. */
export type Block = string | false | undefined;

export function joined(blocks: readonly Block[]): string {
  return blocks.filter(Boolean).join("\n\n");
}

export function listItem(marker: string, content: string): string {
  const margin = " ".repeat(marker.length);
  const lines = content.split("\n").map((line, index) => (index && line ? margin + line : line));
  return marker + lines.join("\n");
}

export function bullets(items: readonly string[], most = items.length): string {
  const left = items.length - most;
  const shown = left > 1 ? [...items.slice(0, most), `… and ${left} more`] : items;
  return shown.map((item) => listItem("- ", item)).join("\n");
}

/** Nothing without items. */
export function section(heading: string, items: readonly string[], most?: number): Block {
  return items.length > 0 && joined([`### ${heading}`, bullets(items, most)]);
}

export function folded(heading: string, blocks: readonly Block[]): string {
  return joined([`<details><summary>${heading}</summary>`, ...blocks, "</details>"]);
}

export function quotations(evidence: readonly Evidence[], most: number): string {
  const items = evidence.map((item) => {
    const note = item.note ? ` — ${prose(item.note)}` : "";
    return `${code(place(item))}${note}\n${fenced(item.text.trim())}`;
  });
  return bullets(items, most);
}

export function commandBlocks(commands: readonly Command[]): string {
  return joined(
    commandsByPlace(commands).flatMap(([on, lines]) => [
      `On ${prose(on)}:`,
      fenced(lines.join("\n"), "sh"),
    ]),
  );
}

const SHORTENED = "_Shortened to fit. Run deadhop on the same files for the rest._";

/** The leading blocks that fit in `maxBytes` of UTF-8. None is cut, so no fence stays open. */
export function fitted(blocks: readonly Block[], maxBytes: number): string {
  const whole = `${joined(blocks)}\n`;
  if (byteLength(whole) <= maxBytes) return whole;

  let room = maxBytes - byteLength(`${SHORTENED}\n`);
  if (room < 0) return "";

  const kept: Block[] = [];
  for (const block of blocks) {
    room -= block ? byteLength(`${block}\n\n`) : 0;
    if (room < 0) break;
    kept.push(block);
  }
  return `${joined([...kept, SHORTENED])}\n`;
}

export function byteLength(text: string): number {
  return new TextEncoder().encode(text).length;
}
