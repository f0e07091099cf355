import { Buffer } from "node:buffer";
import { StringDecoder } from "node:string_decoder";
import { asBuffer } from "../bytes.ts";

type Encoding = "utf8" | "utf16le" | "utf16be";

const BYTE_ORDER_MARK = "\ufeff";

function encodingOf(head: Uint8Array): Encoding {
  if (head[0] === 0xff && head[1] === 0xfe) return "utf16le";
  if (head[0] === 0xfe && head[1] === 0xff) return "utf16be";

  // Without a mark, UTF-16 shows as a zero in every other byte.
  const pairs = Math.min(head.length >> 1, 256);
  let lowOnly = 0;
  let highOnly = 0;
  for (let at = 0; at < pairs * 2; at += 2) {
    if (head[at] !== 0 && head[at + 1] === 0) lowOnly++;
    if (head[at] === 0 && head[at + 1] !== 0) highOnly++;
  }
  if (lowOnly > pairs * 0.7) return "utf16le";
  return highOnly > pairs * 0.7 ? "utf16be" : "utf8";
}

function createDecoder(encoding: Encoding): { write(chunk: Buffer): string; end(): string } {
  if (encoding !== "utf16be") return new StringDecoder(encoding);

  const decoder = new StringDecoder("utf16le");
  let oddByte = Buffer.alloc(0);
  return {
    write(chunk) {
      const bytes = Buffer.concat([oddByte, chunk]);
      const even = bytes.length & ~1;
      oddByte = bytes.subarray(even);
      return decoder.write(bytes.subarray(0, even).swap16());
    },
    end: () => decoder.end(),
  };
}

/** The start of a file as text. */
export function decodeHead(head: Uint8Array): string {
  const text = createDecoder(encodingOf(head)).write(asBuffer(head));
  return text.startsWith(BYTE_ORDER_MARK) ? text.slice(1) : text;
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
  readonly #decoder: ReturnType<typeof createDecoder>;
  readonly #lineEnd: string;
  readonly #longest: number;
  readonly #handler: LineHandler;
  #partial = "";
  #isOverlong = false;
  #number = 0;

  constructor(head: Uint8Array, longest: number, handler: LineHandler) {
    this.#decoder = createDecoder(encodingOf(head));
    this.#lineEnd = lineEndOf(decodeHead(head));
    this.#longest = longest;
    this.#handler = handler;
  }

  push(chunk: Uint8Array): void {
    const text = this.#decoder.write(asBuffer(chunk));
    let end = text.indexOf(this.#lineEnd);
    if (end < 0) {
      this.#hold(text);
      return;
    }

    this.#hold(text.slice(0, end));
    this.#flush();
    this.#handler.stretch?.(text);
    let start = end + 1;
    for (
      end = text.indexOf(this.#lineEnd, start);
      end >= 0;
      end = text.indexOf(this.#lineEnd, start)
    ) {
      this.#emit(text.slice(start, end));
      start = end + 1;
    }
    this.#hold(text.slice(start));
  }

  /** Returns whether the last line had no line end. */
  end(): boolean {
    this.#hold(this.#decoder.end());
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
    const hasMark = this.#number === 0 && this.#partial.startsWith(BYTE_ORDER_MARK);
    const text = hasMark ? this.#partial.slice(1) : this.#partial;
    this.#handler.stretch?.(text);
    if (this.#isOverlong) this.#handler.overlong(++this.#number);
    else this.#emit(text);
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
