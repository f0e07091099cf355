import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding-lite.js";

/** UTF-8, unless a byte order mark says UTF-16, as PowerShell's does. */
function decoderFor(head: Uint8Array) {
  return new TextDecoder(getBOMEncoding(head) ?? "utf-8");
}

/** The start of a file as text, without a character that is cut in half. */
export function decodeHead(head: Uint8Array): string {
  return decoderFor(head).decode(head, { stream: true });
}

/** A few stray bytes do not make a file binary. */
export function isBinary(headText: string): boolean {
  let controls = 0;
  let invalid = 0;
  const length = Math.min(headText.length, 1024);
  for (let at = 0; at < length; at++) {
    const code = headText.charCodeAt(at);
    if (code === 0xfffd) invalid++;
    else if (code < 7 || (code > 15 && code < 27)) controls++;
  }
  return controls > length * 0.03 || invalid > length * 0.6;
}

export function lineEndOf(headText: string): "\n" | "\r" {
  return headText.includes("\r") && !headText.includes("\n") && !/^[^\r]*\r$/.test(headText)
    ? "\r"
    : "\n";
}

interface LineHandler {
  line(text: string, number: number): void;
  /** Called in place of `line` for one that is over the limit. */
  overlong(number: number): void;
  /** Sees each stretch of text before its lines do, to decide once what they all need. */
  stretch?(text: string): void;
}

/** Turns chunks of bytes into lines, without their line ends. Any chunking gives the same lines. */
export class LineSplitter {
  readonly #decoder: ReturnType<typeof decoderFor>;
  readonly #lineEnd: string;
  readonly #longest: number;
  readonly #handler: LineHandler;
  #partial = "";
  #isOverlong = false;
  #number = 0;

  constructor(head: Uint8Array, longest: number, handler: LineHandler) {
    this.#decoder = decoderFor(head);
    this.#lineEnd = lineEndOf(decodeHead(head));
    this.#longest = longest;
    this.#handler = handler;
  }

  push(chunk: Uint8Array): void {
    const text = this.#decoder.decode(chunk, { stream: true });
    const lines = text.split(this.#lineEnd);
    const unfinished = lines.pop() ?? "";
    if (lines.length > 0) {
      this.#hold(lines.shift() ?? "");
      this.#flush();
      this.#handler.stretch?.(text);
      for (const line of lines) this.#emit(line);
    }
    this.#hold(unfinished);
  }

  /** Returns whether the last line had no line end. */
  end(): boolean {
    this.#hold(this.#decoder.decode());
    const unterminated = this.#partial !== "" || this.#isOverlong;
    if (unterminated) this.#flush();
    return unterminated;
  }

  #hold(text: string): void {
    if (this.#isOverlong) return;
    this.#isOverlong = this.#partial.length + text.length > this.#longest;
    this.#partial = this.#isOverlong ? "" : this.#partial + text;
  }

  #flush(): void {
    this.#handler.stretch?.(this.#partial);
    if (this.#isOverlong) this.#handler.overlong(++this.#number);
    else this.#emit(this.#partial);
    this.#partial = "";
    this.#isOverlong = false;
  }

  #emit(text: string): void {
    if (text.length > this.#longest) {
      this.#handler.overlong(++this.#number);
      return;
    }
    let end = text.length;
    while (end > 0 && text.charCodeAt(end - 1) === 13) end--;
    this.#handler.line(end === text.length ? text : text.slice(0, end), ++this.#number);
  }
}
