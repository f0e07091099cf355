import { formatStarting, LOOKAHEAD } from "../detect.ts";
import { isPodWorthReading } from "../layouts/relevance.ts";
import { Diff, startsDiff } from "./diff.ts";
import { type FenceKind, fenceOf } from "./fences.ts";
import { headingOf, hostLabel } from "./headings.ts";
import type { Line } from "./line.ts";
import { podLogMarker } from "./markers.ts";
import { Output } from "./output.ts";
import { postHeaderOf } from "./posts.ts";
import { isCommand } from "./programs.ts";
import { frameOf, type Prompt, promptOf } from "./prompt.ts";
import { Replies } from "./replies.ts";
import { commandLineOf, Session, type Typed } from "./session.ts";
import { type Invocation, invocationsOf, isUnfinished } from "./shell.ts";
import type { Stage } from "./stage.ts";
import { indentOf, isGap, isSentence } from "./words.ts";

const LONGEST_COMMAND_LINES = 80;
const HTML_WRAPPING = /^\s{0,8}<\/?(?:details|summary|p|br)\b/;
const READY_NODE = /^([a-z][\w.-]{0,100}) {1,100}(?:Not)?Ready\b/;

function endsBlock(text: string): boolean {
  return text.startsWith("```") || text.startsWith("~~~") || promptOf(text) !== undefined;
}

/** Cuts a paste into sources, by its fences, prompts, headings and content. */
export class Cutter {
  readonly #stage: Stage;
  readonly #session: Session;
  readonly #replies = new Replies((text, number) => this.#enqueue(text, number));
  /** The lines that have arrived and wait for their lookahead. */
  readonly #texts: string[] = [];
  readonly #numbers: number[] = [];
  #fence: { kind: FenceKind; margin: number } | undefined;
  #typing: Typed | undefined;
  #diff: Diff | undefined;
  /** Within a log of `kubectl cluster-info dump`. Null for one that is not worth reading. */
  #podLog: Output | null | undefined;
  #lastPrompt: Prompt | undefined;
  #framedHost: string | undefined;
  #previous = "";
  #followsBlank = false;
  hasSentences = false;

  /** `guess` is the command that the file's name or place implies. */
  constructor(stage: Stage, guess: readonly Invocation[]) {
    this.#stage = stage;
    this.#session = new Session(stage);
    this.#expect(guess, 1);
  }

  line(text: string, number: number): void {
    if (this.#podLog === null && this.#texts.length === 0 && !text.includes("==== ")) return;
    this.#replies.line(text, number);
  }

  gap(number: number): void {
    this.line("...", number);
  }

  end(unterminated: boolean, isCutOff: boolean): void {
    this.#replies.flush();
    while (this.#texts.length > 0) this.#handleNext();
    if (isCutOff) this.#session.output?.truncate();
    this.#endBlock({ unterminated });
    this.#podLog?.close();
    this.#stage.endProse();
  }

  #enqueue(text: string, number: number): void {
    this.#texts.push(text);
    this.#numbers.push(number);
    while (this.#texts.length > (this.#podLog === null ? 0 : LOOKAHEAD)) this.#handleNext();
  }

  #handleNext(): void {
    const text = this.#texts.shift() ?? "";
    const number = this.#numbers.shift() ?? 0;
    if (text.trim() === "") {
      this.#followsBlank = true;
      this.#session.output?.blank(number);
      return;
    }

    if (!this.#takePodLog(text, number)) this.#handleFences(text, number);
    this.#previous = text;
    this.#followsBlank = false;
  }

  #takePodLog(text: string, number: number): boolean {
    const marker = podLogMarker(text);
    if (!marker) {
      this.#podLog?.take({ ...this.#lineOf(text, number), isFenced: true });
      return this.#podLog !== undefined;
    }

    this.#endBlock();
    this.#podLog?.close();
    this.#podLog = marker.command ? null : undefined;
    if (marker.command && isPodWorthReading(marker.pod)) {
      const expectation = { seat: this.#stage.scene.seatOfBlock(), line: number };
      const invocations = invocationsOf(marker.command);
      this.#podLog = new Output(this.#stage, { ...expectation, invocations });
    }
    return true;
  }

  #handleFences(text: string, number: number): void {
    const fence = fenceOf(text, this.#fence?.kind);
    if (!fence) {
      this.#handleText(this.#dedent(text), number);
      return;
    }

    this.#stage.scene.markAsPaste();
    if (fence.before.trim() !== "") this.#handleText(fence.before, number);
    if (fence.opens) {
      this.#pause();
      this.#fence = { kind: fence.kind, margin: fence.margin };
      if (fence.language === "diff")
        this.#diff = new Diff(this.#stage, this.#stage.scene.seatOfBlock());
    }
    this.#followsBlank = false;
    if (fence.inside.trim() !== "") this.#handleText(fence.inside, number);
    if (fence.closes) {
      this.#pause();
      this.#fence = undefined;
    }
  }

  /** A fence ends output, but a command can stand on one side of it and its output on the other. */
  #pause(): void {
    this.#finishTyping();
    if (this.#diff || this.#session.output?.hasLines !== false) this.#endBlock();
  }

  #handleText(text: string, number: number): void {
    if (this.#continuesTyping(text, number)) return;
    if (this.#session.delimiter === text.trim()) {
      this.#endBlock();
      return;
    }

    const line = this.#lineOf(text, number);
    if (this.#takeCommand(line) || this.#takeDiff(line) || this.#session.takeMarker(line)) return;
    if (this.#takePostHeader(line)) return;

    if (isGap(text)) this.#session.output?.gap(number);
    else if (this.#isHeading(line) || !this.#session.take(line)) this.#takeProse(line);
    else if (text.includes("Ready")) this.#learnNode(text);
  }

  #learnNode(text: string): void {
    const name = READY_NODE.exec(text)?.[1];
    if (name) this.#stage.scene.learnName(name);
  }

  #continuesTyping(text: string, number: number): boolean {
    const typing = this.#typing;
    if (!typing) return false;

    // People drop the backslashes when they paste a long command.
    const isOption = /^\s{1,40}'?--[a-z]/.test(text) && !this.#followsBlank;
    const isWanted = isOption || isUnfinished(commandLineOf(typing));
    if (!isWanted || typing.lines.length > LONGEST_COMMAND_LINES || promptOf(text)) {
      this.#finishTyping();
      return false;
    }
    typing.lines.push({ text: text.trimEnd(), number });
    return true;
  }

  #finishTyping(): void {
    if (this.#typing) this.#session.run(this.#typing);
    this.#typing = undefined;
  }

  #takeCommand(line: Line): boolean {
    const frame = frameOf(line.text);
    if (frame) {
      this.#framedHost = frame.host;
      return true;
    }

    const text = this.#withoutGluedOutput(line);
    const prompt = promptOf(text);
    if (prompt ? this.#isComment(prompt, line) : !this.#isBareCommand(line)) return false;

    this.#endDiff();
    this.#session.endOutput({
      byPrompt: prompt !== undefined && this.#session.shell !== undefined,
    });
    this.#stage.scene.markAsPaste();
    this.#lastPrompt = prompt ?? this.#lastPrompt;

    const command = prompt?.command ?? text.trim();
    const host = prompt?.shell === "frame" ? this.#framedHost : prompt?.host;
    const lines = [{ text: command, number: line.number }];
    if (command !== "")
      this.#typing = { prompt: prompt && { ...prompt, host }, margin: indentOf(text), lines };
    return true;
  }

  /** Output with no line end runs into the next prompt. */
  #withoutGluedOutput(line: Line): string {
    const login = this.#lastPrompt?.login;
    const found = login ? line.text.indexOf(login) : -1;
    const at = line.text[found - 1] === "[" ? found - 1 : found;
    if (at <= 0 || /^\s*(?:[([].*[)\]] ?)?$/.test(line.text.slice(0, Math.min(at, 100))))
      return line.text;
    if (!promptOf(line.text.slice(at))) return line.text;

    this.#session.take({ ...line, text: line.text.slice(0, at), following: [] });
    return line.text.slice(at);
  }

  /** `# kubectl apply -f this` in a file that is being shown. */
  #isComment(prompt: Prompt, { text, following: [next = ""] }: Line): boolean {
    const { output, shell, delimiter } = this.#session;
    if (prompt.shell !== "#" || shell === "#") return false;
    if (delimiter) return true;
    if (!output?.continuesWith(text) || (next !== "" && !output.continuesWith(next))) return false;
    return shell !== undefined || !formatStarting(next, []);
  }

  #isBareCommand({ text, followsBlank, isFenced }: Line): boolean {
    const { output, shell, delimiter } = this.#session;
    const indent = indentOf(text);
    if (delimiter || this.#diff || indent > 4 || !isCommand(text)) return false;

    const isWithinOutput = output?.isReading && (indent > 1 || shell !== undefined);
    return (
      !isWithinOutput || !output.continuesWith(text) || (followsBlank && !isFenced && indent < 2)
    );
  }

  #takeDiff(line: Line): boolean {
    if (this.#diff?.take(line)) return true;
    this.#endDiff();
    if (!startsDiff(line)) return false;

    const seat = this.#session.output?.expectation.seat ?? this.#stage.scene.seatOfBlock();
    this.#endBlock();
    this.#stage.scene.markAsPaste();
    this.#diff = new Diff(this.#stage, seat);
    return this.#diff.take(line);
  }

  #takePostHeader({ text, isFenced, followsBlank }: Line): boolean {
    const isAmidOutput = this.#session.output?.isReading && !followsBlank;
    if (isAmidOutput && !/commented|replied|^\[\S+\]$|^--- /.test(text)) return false;

    const header = postHeaderOf(text, this.#previous);
    const isBracketed = text.startsWith("[");
    if (!header || (isFenced && !header.written)) return false;
    if (isBracketed && this.#session.output?.continuesWith(text) && !followsBlank) return false;
    if (isBracketed && /^\[(?:node|worker|master|cp)\W?\d/.test(text)) return false;

    this.#endBlock();
    this.#stage.endProse();
    this.#fence = undefined;
    this.#stage.scene.beginPost(header);
    return true;
  }

  /** A line that introduces what follows, though the format above might take it for its own. */
  #isHeading({ text, isFenced, followsBlank }: Line): boolean {
    if (HTML_WRAPPING.test(text)) return true;
    if (indentOf(text) > 0 || text.length > 200 || this.#session.delimiter) return false;

    const { output } = this.#session;
    const isDecorated = /^(?:[#=*-]{2}|[#[]|on |On )|:$/.test(text);
    if (isDecorated && hostLabel(text, this.#stage.scene.isHost)) {
      return !output?.continuesWith(text) || indentOf(this.#texts[0] ?? "") === 0;
    }
    if (isFenced || (output?.isReading && !followsBlank)) return false;

    const next = this.#texts.find((later) => later.trim() !== "") ?? "";
    return /^(?:\*\*|#{2,6} )|:$/.test(text) && endsBlock(next);
  }

  #takeProse({ text, number, isFenced }: Line): void {
    const { scene } = this.#stage;
    const commands = this.#session.output?.expectation;
    const isLabel = hostLabel(text, scene.isHost) !== undefined;
    this.#endBlock();
    this.hasSentences ||= isSentence(text);

    const heading =
      isFenced && !isLabel && !isSentence(text) ? undefined : headingOf(text, scene.isHost);
    if (heading) scene.follow(heading);
    this.#stage.prose(text, number, scene.seatOfBlock());
    if (isFenced && !heading)
      this.#stage.notice(
        number,
        "A line is in no known format, and is read only for error messages",
      );

    if (heading?.command) this.#expect(invocationsOf(heading.command), number);
    // One command can be shown for several hosts in turn.
    else if (commands && (isLabel || HTML_WRAPPING.test(text) || isFenced)) {
      const isUnanswered = commands.isGuess || isLabel;
      if (isUnanswered)
        this.#expect(
          commands.invocations.map((one) => ({ ...one, host: undefined })),
          number,
        );
    }
  }

  #expect(invocations: readonly Invocation[], line: number): void {
    this.#session.expect({
      seat: this.#stage.scene.seatOfBlock(),
      line,
      invocations,
      isGuess: true,
    });
  }

  #endDiff(): void {
    this.#diff?.close();
    this.#diff = undefined;
  }

  #endBlock(how?: { unterminated: boolean }): void {
    this.#finishTyping();
    this.#endDiff();
    this.#session.end(how);
  }

  #lineOf(text: string, number: number): Line {
    const texts = this.#texts;
    const dedent = (later: string): string => this.#dedent(later);
    let following: string[] | undefined;
    return {
      text,
      number,
      followsBlank: this.#followsBlank,
      isFenced: this.#fence !== undefined || this.#session.delimiter !== undefined,
      get following() {
        if (following) return following;
        const lines = texts.map(dedent);
        const end = lines.findIndex(endsBlock);
        following = end < 0 ? lines : lines.slice(0, end);
        return following;
      },
    };
  }

  #dedent(text: string): string {
    const margin = this.#fence?.margin;
    return margin ? text.slice(Math.min(margin, indentOf(text))) : text;
  }
}
