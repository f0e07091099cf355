import picocolors from "picocolors";
import { printable, printableLines } from "../printable.ts";

export interface TextOptions {
  readonly colour?: boolean;
  /** Columns. Commands are never wrapped, so that they can be copied. */
  readonly width?: number;
  /** Fold nothing. */
  readonly verbose?: boolean;
}

export type Style = "plain" | "bold" | "dim" | "red" | "yellow" | "green" | "cyan";

interface LineOptions {
  readonly style?: Style;
  /** Stands before the first line. The others hang beneath the text. */
  readonly label?: string;
  readonly labelStyle?: Style;
  /** Follows the text, dimmed and unbroken. */
  readonly aside?: string;
}

const DEFAULT_WIDTH = 100;
const NARROWEST_TEXT = 20;

/** Lines of terminal text. Everything written passes through here, and is made printable. */
export class Page {
  readonly verbose: boolean;
  readonly #colours: ReturnType<typeof picocolors.createColors>;
  readonly #width: number;
  readonly #lines: string[] = [];
  #margin = "";
  #wantsGap = false;

  constructor({ colour = false, width = DEFAULT_WIDTH, verbose = false }: TextOptions) {
    this.#colours = picocolors.createColors(colour);
    this.#width = width;
    this.verbose = verbose;
  }

  /** A wrapped paragraph. */
  say(text: string | undefined, options: LineOptions = {}): void {
    if (!text) return;

    const { style = "plain", labelStyle = style } = options;
    const label = printable(options.label ?? "");
    const room = Math.max(this.#width - this.#margin.length - label.length, NARROWEST_TEXT);

    const wrapped = wrap(printable(text), room);
    const lines = wrapped.map((line) => this.#paint(line, style));

    if (options.aside) {
      const aside = printable(options.aside);
      const fits = `${wrapped.at(-1)}  ${aside}`.length <= room;
      lines.push((fits ? `${lines.pop()}  ` : "") + this.#paint(aside, "dim"));
    }

    for (const [index, line] of lines.entries()) {
      this.#push((index === 0 ? this.#paint(label, labelStyle) : " ".repeat(label.length)) + line);
    }
  }

  /** Lines to be copied, as they are. */
  code(text: string, prompt = ""): void {
    for (const [index, line] of printableLines(text).entries()) {
      const start = index === 0 ? this.#paint(prompt, "dim") : " ".repeat(prompt.length);
      this.#push(start + this.#paint(line, "cyan"));
    }
  }

  section(title: string, style: Style = "bold"): void {
    const rule = "─".repeat(Math.max(this.#width - title.length - 1, 0));
    this.gap();
    this.#push(`${this.#paint(title, style)} ${this.#paint(rule, "dim")}`);
    this.gap();
  }

  /** One blank line, if anything follows. */
  gap(): void {
    this.#wantsGap = this.#lines.length > 0;
  }

  within(margin: string, write: () => void): void {
    const outer = this.#margin;
    this.#flushGap();
    this.#margin += margin;
    write();
    this.#margin = outer;
  }

  /** Writes the first few items, or all when verbose, and says how many are left. */
  some<Item>(items: readonly Item[], most: number, write: (item: Item) => void): void {
    const shown = this.verbose || items.length <= most + 1 ? items : items.slice(0, most);
    for (const item of shown) write(item);

    const left = items.length - shown.length;
    if (left > 0) this.say(`… and ${left} more`, { style: "dim" });
  }

  toString(): string {
    return `${this.#lines.join("\n")}\n`;
  }

  #flushGap(): void {
    if (this.#wantsGap && this.#lines.at(-1) !== "") this.#lines.push("");
    this.#wantsGap = false;
  }

  #push(line: string): void {
    this.#flushGap();
    const margin = this.#margin.trim() === "" ? this.#margin : this.#paint(this.#margin, "dim");
    this.#lines.push(margin + line);
  }

  #paint(text: string, style: Style): string {
    return style === "plain" || text === "" ? text : this.#colours[style](text);
  }
}

/** A word longer than the line stays whole: it is a path or an address, to be searched for. */
function wrap(text: string, room: number): string[] {
  const lines: string[] = [];
  let line = "";

  for (const word of text.split(" ").filter(Boolean)) {
    if (line !== "" && line.length + 1 + word.length > room) {
      lines.push(line);
      line = word;
    } else {
      line = line === "" ? word : `${line} ${word}`;
    }
  }
  return [...lines, line];
}
