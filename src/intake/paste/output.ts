import type { Format } from "../../parse/format.ts";
import { timeIn } from "../dates.ts";
import {
  canPrintNothing,
  continues,
  formatStarting,
  formatsPrintedBy,
  originOf,
  starts,
} from "../detect.ts";
import type { OpenSource, Origin } from "../recorder.ts";
import type { Line } from "./line.ts";
import type { Seat } from "./scene.ts";
import type { Invocation } from "./shell.ts";
import type { Stage } from "./stage.ts";
import { indentOf, isChatter, isFailure, isSentence } from "./words.ts";

/** What is known of some output before it is read. */
export interface Expectation {
  readonly seat: Seat;
  /** The line of the command. */
  readonly line: number;
  readonly invocations: readonly Invocation[];
  /** A heading or a file's name suggested the command, so the content has to agree. */
  readonly isGuess?: boolean;
  /** The command's own indentation, which its output may share. */
  readonly margin?: number;
  readonly overrides?: Partial<Origin>;
}

interface Expected {
  readonly invocation: Invocation;
  readonly formats: readonly Format[];
}

interface Choice {
  readonly format: Format;
  readonly expected?: Expected;
}

const PRINTS_NOTHING_OF_NOTE = new Set([
  "echo",
  "printf",
  "date",
  "sleep",
  "cd",
  "export",
  "clear",
]);
const KUBECTL_HEADER = /^(?:NAME(?:SPACE)? |No resources found)/;

/** Shares out the lines below one command line, or below none, among the formats that read them. */
export class Output {
  readonly expectation: Expectation;
  readonly #stage: Stage;
  /** The commands whose output has not begun. */
  #waiting: Expected[];
  #open: { source: OpenSource; expected?: Expected; firstLine: string } | undefined;
  #margin: number | undefined;
  #gapBefore = false;
  #hasUnread = false;
  #hasLines = false;

  constructor(stage: Stage, expectation: Expectation) {
    this.#stage = stage;
    this.expectation = expectation;
    this.#waiting = expectation.invocations
      .filter(
        ({ words: [name], isSilent }) => name && !isSilent && !PRINTS_NOTHING_OF_NOTE.has(name),
      )
      .map((invocation) => ({ invocation, formats: formatsPrintedBy(invocation) }));
  }

  get hasLines(): boolean {
    return this.#hasLines;
  }

  get isReading(): boolean {
    return this.#open !== undefined;
  }

  get #isCommanded(): boolean {
    return this.expectation.invocations.length > 0 && !this.expectation.isGuess;
  }

  continuesWith(text: string): boolean {
    return this.#open !== undefined && continues(this.#open.source.format, this.#dedent(text));
  }

  blank(number: number): void {
    this.#open?.source.line("", number);
  }

  gap(number: number): void {
    this.#gapBefore = !this.#open;
    this.#open?.source.gap(number);
  }

  /** False means that the output is over, and the line is prose. */
  take(original: Line): boolean {
    this.#margin ??= Math.min(this.expectation.margin ?? 0, indentOf(original.text));
    const line = this.#withoutMargin(original);
    if (this.#takeAside(line)) return true;

    const isTaken = this.#open ? this.#takeNext(line) : this.#takeFirst(line);
    this.#hasLines ||= isTaken;
    return isTaken;
  }

  /** `byPrompt`: the shell came back, so a command that has printed nothing had nothing to print. */
  close({ byPrompt = false, unterminated = false } = {}): void {
    this.#open?.source.end(unterminated);
    this.#open = undefined;
    if (!byPrompt || this.#hasLines || !this.#isCommanded) return;

    for (const expected of this.#waiting.splice(0)) {
      const [format] = expected.formats;
      if (!format || !canPrintNothing(expected.invocation)) continue;
      this.#stage.open(format, this.#origin({ format, expected }, this.expectation.line)).end();
    }
  }

  truncate(): void {
    this.#open?.source.truncate();
  }

  /** Lines that belong to no listing: the time, a failure, a password prompt. */
  #takeAside({ text, number }: Line): boolean {
    if (isChatter(text)) return true;

    const ranDate = this.expectation.invocations.some(({ words }) => words[0] === "date");
    const stated = ranDate && text.length < 45 ? timeIn(text) : undefined;
    if (stated) {
      this.#stage.scene.clockShows(stated.time);
      return true;
    }

    if (this.expectation.invocations.length === 0 || !isFailure(text)) return false;
    if (this.#open && this.#waiting.length === 0 && this.continuesWith(text)) return false;
    if (this.#waiting.length === 0) this.truncate();
    this.#stage.notice(number, `The command failed, so it shows nothing: ${text.trim()}`);
    this.#stage.prose(text, number, this.expectation.seat);
    this.#hasUnread = true;
    this.#hasLines = true;
    return true;
  }

  #takeFirst(line: Line): boolean {
    const choice = this.#expectedStart(line) ?? this.#expectedPart(line) ?? this.#anyStart(line);
    if (choice) return this.#begin(choice, line);

    // Markdown also marks code by indenting it.
    const margin = indentOf(line.text);
    if (margin >= 2 && !this.#hasLines && !this.#margin) {
      this.#margin = margin;
      const flush = this.#withoutMargin(line);
      const flushChoice = this.#expectedStart(flush) ?? this.#anyStart(flush);
      if (flushChoice) return this.#begin(flushChoice, flush);
      this.#margin = 0;
    }
    return this.#takeUnread(line);
  }

  #takeNext(line: Line): boolean {
    const open = this.#open;
    if (!open) return false;
    const { format } = open.source;
    const fits = continues(format, line.text);

    const next = this.#waiting.length > 0 ? this.#nextCommand(line, fits) : undefined;
    if (next) return this.#begin(next, line);

    if (fits && !line.followsBlank) return this.#feed(line);
    const isOwnStart = starts(format, line.text, line.following);
    const other = isOwnStart ? undefined : this.#anyStart(line);
    if (other && (!fits || !continues(other.format, open.firstLine)))
      return this.#begin(other, line);

    const isProse = !isOwnStart && isSentence(line.text);
    if (fits || isOwnStart) return isProse && !line.isFenced ? false : this.#feed(line);
    if (this.#waiting.length > 0) return this.#takeUnread(line);
    return this.#isStray(line, isProse) && this.#feed(line);
  }

  /** Whether a line that the format does not know is still within its output, as a wrapped one is. */
  #isStray(line: Line, isProse: boolean): boolean {
    if (line.isFenced && !(isProse && line.followsBlank)) return true;
    const [next = ""] = line.following;
    return !isProse && !line.followsBlank && next !== "" && this.continuesWith(next);
  }

  #nextCommand(line: Line, fits: boolean): Choice | undefined {
    const choice = this.#expectedStart(line) ?? (fits ? undefined : this.#expectedPart(line));
    const open = this.#open;
    if (!choice || !open || choice.format !== open.source.format) return choice;

    // Of two commands in one format, only a header shows where the second begins.
    const isHeader = KUBECTL_HEADER.test(line.text) && !line.followsBlank;
    return isHeader || line.text === open.firstLine ? choice : undefined;
  }

  #takeUnread(line: Line): boolean {
    const isOver =
      !line.isFenced && (isSentence(line.text) || (line.followsBlank && this.#hasLines));
    if (!this.#isCommanded || isOver) return false;

    const [expected] = this.#waiting;
    if (expected && !this.#hasUnread) {
      const name = expected.invocation.words.slice(0, 6).join(" ");
      this.#stage.notice(line.number, `The output of \`${name}\` is read only for error messages`);
    }
    this.#hasUnread = true;
    const invocation = expected?.invocation;
    const seat = invocation && this.#stage.scene.seatOf(invocation, this.expectation.seat);
    this.#stage.prose(line.text, line.number, seat ?? this.expectation.seat, invocation?.words);
    return true;
  }

  #expectedStart({ text, following }: Line): Choice | undefined {
    return this.#firstExpected((format) => starts(format, text, following));
  }

  /** Filtered output can begin anywhere. */
  #expectedPart(line: Line): Choice | undefined {
    const { text, isFenced, followsBlank } = line;
    const isDoubtful = !isFenced && (followsBlank || !this.#isCommanded);
    if (isDoubtful && (isSentence(text) || !this.#isCommanded)) return undefined;

    const choice = this.#firstExpected((format) => continues(format, text));
    const isSure = this.#isCommanded && this.#waiting.length === 1 && !isDoubtful;
    return choice && (isSure || !this.#anyStart(line)) ? choice : undefined;
  }

  #firstExpected(fits: (format: Format) => boolean): Choice | undefined {
    for (const expected of this.#waiting) {
      const format = expected.formats.find(fits);
      if (format) return { format, expected };
    }
    return undefined;
  }

  #anyStart({ text, following }: Line): Choice | undefined {
    const format = formatStarting(text, following);
    if (!format) return undefined;

    // A script or an oddly named file can hold any format.
    const unknown = this.#waiting.find(({ formats }) => formats.length === 0);
    const only = this.#isCommanded && this.#waiting.length === 1 && !this.#open;
    return { format, expected: only ? this.#waiting[0] : unknown };
  }

  #begin(choice: Choice, line: Line): true {
    this.#open?.source.end();
    const { format, expected } = choice;
    if (expected) this.#waiting = this.#waiting.slice(this.#waiting.indexOf(expected) + 1);

    const source = this.#stage.open(format, this.#origin(choice, line.number));
    if (this.#gapBefore) source.truncate();
    this.#gapBefore = false;
    this.#open = { source, expected, firstLine: line.text };
    return this.#feed(line);
  }

  #feed({ text, number }: Line): true {
    this.#open?.source.line(text, number);
    return true;
  }

  #origin({ format, expected }: Choice, line: number): Origin {
    const { scene } = this.#stage;
    const { seat, overrides, invocations } = this.expectation;
    const invocation = expected?.invocation;
    const ownSeat = invocation ? scene.seatOf(invocation, seat) : seat;
    const origin = scene.origin(
      overrides?.diffSide ? ownSeat : this.#seatFor(ownSeat, format, invocation),
      line,
    );
    const told = invocation && originOf(invocation);

    const isNarrowed = !invocation && invocations.some((one) => one.filters.length > 0);
    const mayRunOn = this.#waiting.some(
      (later) => later.formats.includes(format) && later.invocation.words[0] !== "kubectl",
    );
    const narrowing = isNarrowed || mayRunOn ? { completeness: "filtered" as const } : {};
    const command = expected?.formats.includes(format) || told?.file ? {} : { command: undefined };
    return { ...origin, ...told, ...command, ...narrowing, ...overrides };
  }

  #seatFor(seat: Seat, format: Format, invocation: Invocation | undefined): Seat {
    if (invocation?.words[0] === "kubectl" || (!invocation && this.#hasLines)) return seat;
    const listing = invocation ? JSON.stringify([invocation.words, invocation.filters]) : format.id;
    return this.#stage.scene.seatForAnother(listing, seat);
  }

  #withoutMargin(line: Line): Line {
    if (!this.#margin) return line;
    const following = line.following.map((text) => this.#dedent(text));
    return { ...line, text: this.#dedent(line.text), following };
  }

  #dedent(text: string): string {
    return this.#margin ? text.slice(Math.min(this.#margin, indentOf(text))) : text;
  }
}
