import { type Secrecy, SecretTracker } from "./context.ts";

/** Begins an object of a List, a rule or a virtual server. No secret runs on past such a line. */
const FRESH_START = /^(?:- (?:apiVersion|addressType): |-A [A-Z]|:[A-Z]|\tchain |(?:TCP|UDP) {2})/;
const MOST_WAITING = 1000;
const LONG_LINE = 1000;

/** Tells the secrecy of a few lines of a large file, looking only as far back as can matter. */
export class SparseTracker {
  /** The latest first. */
  readonly #wanted: number[];
  readonly #emit: (line: string, number: number, secrecy: Secrecy) => void;
  /** Wanted lines that the tracker has been given, and holds until it knows more. */
  readonly #undecided = new Set<number>();
  #tracker: SecretTracker | undefined;
  #waiting: string[] = [];

  constructor(
    wanted: Iterable<number>,
    emit: (line: string, number: number, secrecy: Secrecy) => void,
  ) {
    this.#wanted = [...wanted].filter((number) => number > 0).sort((a, b) => b - a);
    this.#emit = emit;
  }

  /** Takes every line, numbered from 1. */
  line(text: string, number: number): void {
    if (this.#undecided.size === 0 && FRESH_START.test(text)) {
      this.#tracker = undefined;
      this.#waiting = [];
    }
    if (number === this.#wanted.at(-1)) {
      this.#wanted.pop();
      this.#undecided.add(number);
    }
    const isFull = this.#waiting.push(text) >= MOST_WAITING || text.length > LONG_LINE;
    if (isFull || this.#undecided.size > 0) this.#catchUp(number);
  }

  end(): void {
    this.#tracker?.end();
  }

  #catchUp(lastNumber: number): void {
    this.#tracker ??= new SecretTracker((line, number, secrecy) => {
      if (this.#undecided.delete(number)) this.#emit(line, number, secrecy);
    });
    let number = lastNumber - this.#waiting.length;
    for (const text of this.#waiting.splice(0)) this.#tracker.line(text, ++number);
  }
}
