import { LimitError, libraryYaml } from "./library-yaml.ts";
import { collection, DEEPEST, type Lines, scalar, Tree } from "./tree.ts";

const SPACE = 32;
const QUOTE = 34;
const HASH = 35;
const DASH = 45;
export const COLON = 58;
/** The indentation of a line without content. It is small enough to stay an unboxed integer. */
export const BLANK = 2 ** 29;

const PLAIN_START = /^(?:[\w/.(<$+=~]|[-:][^ ])/;
const SIMPLY_QUOTED = /^(?:"[^"\\]*"|'[^']*')$/;
const QUOTED_KEY = /^(?:"[^"\\]*"|'[^']*'):(?: |$)/;

interface BlockResult {
  readonly tree: Tree;
  /** False when the text is not plain block YAML, and the tree is only a best effort. */
  readonly exact: boolean;
  /** The numbers of the lines that could not be read. */
  readonly skipped: readonly number[];
}

/**
 * Reads the block style that kubectl prints, several times faster than js-yaml, to which it hands
 * each unusual value. It also reads on through the damage that pasting does.
 */
export function blockYaml(lines: Lines, aliasLimit: number): BlockResult {
  return new BlockReader(lines, aliasLimit).read();
}

/** `BLANK` when the line has nothing but spaces. */
export function indentOf(text: string): number {
  let indent = 0;
  while (indent < text.length && text.charCodeAt(indent) === SPACE) indent++;
  return indent === text.length ? BLANK : indent;
}

/** `BLANK` for a comment too. */
export function contentIndent(text: string): number {
  const indent = indentOf(text);
  return indent !== BLANK && text.charCodeAt(indent) === HASH ? BLANK : indent;
}

export function isItemAt(text: string, column: number): boolean {
  if (text.charCodeAt(column) !== DASH) return false;
  return column + 1 === text.length || text.charCodeAt(column + 1) === SPACE;
}

/** The place of the colon that ends a key beginning at `column`, or -1. */
function keyEnd(text: string, column: number): number {
  const first = text.charCodeAt(column);
  if (!isAlphanumeric(first)) {
    const initial = text.charAt(column);
    if (initial === "{" || initial === "[") return -1;
    if (initial === '"' || initial === "'") {
      return QUOTED_KEY.test(text.slice(column)) ? text.indexOf(initial, column + 1) + 1 : -1;
    }
  }

  // A key of several words is prose, or YAML too unusual for this reader.
  const space = text.indexOf(" ", column);
  const end = (space < 0 ? text.length : space) - 1;
  return text.charCodeAt(end) === COLON ? end : -1;
}

function isAlphanumeric(code: number): boolean {
  const lowerCase = code | 0x20;
  return (lowerCase >= 0x61 && lowerCase <= 0x7a) || (code >= 0x30 && code <= 0x39);
}

function isPlain(value: string): boolean {
  if (!isAlphanumeric(value.charCodeAt(0)) && !PLAIN_START.test(value)) return false;
  if (value.charCodeAt(value.length - 1) === COLON) return false;
  return !value.includes(" ") || !(value.includes(": ") || value.includes(" #"));
}

class BlockReader {
  private readonly texts: string[];
  private readonly numbers: number[];
  private readonly indents: readonly number[];
  private readonly aliasLimit: number;
  private readonly skipped: number[] = [];
  private exact = true;
  private index = -1;
  private text = "";
  /** Where the unread part of the current line begins; -1 after the last line. */
  private column = -1;

  constructor(lines: Lines, aliasLimit: number) {
    this.aliasLimit = aliasLimit;
    this.texts = lines.texts;
    this.numbers = lines.numbers;
    this.indents = lines.indents ?? lines.texts.map(contentIndent);
  }

  read(): BlockResult {
    this.advance();
    const tree = new Tree("", this.line());
    if (this.column >= 0) this.block(tree, 0);
    while (this.column >= 0) {
      this.exact = false;
      this.block(tree, 0);
    }
    return { tree, exact: this.exact, skipped: this.skipped };
  }

  private line(): number {
    return this.numbers[this.index] ?? 0;
  }

  private advance(): void {
    while (++this.index < this.texts.length) {
      this.text = this.texts[this.index] ?? "";
      this.column = this.indents[this.index] ?? BLANK;
      if (this.column !== BLANK) return;
    }
    this.column = -1;
  }

  private block(tree: Tree, depth: number): void {
    if (depth > DEEPEST) throw new LimitError(`it is nested more than ${DEEPEST} deep`);
    if (isItemAt(this.text, this.column)) this.list(tree, depth + 1);
    else this.map(tree, depth + 1);
  }

  private list(tree: Tree, depth: number): void {
    const indent = this.column;
    tree.shape = "list";
    while (this.column === indent && isItemAt(this.text, indent)) tree.add(this.item(depth));
  }

  private item(depth: number): Tree {
    const indent = this.column;
    let start = indent + 1;
    while (start < this.text.length && this.text.charCodeAt(start) === SPACE) start++;
    if (!isItemAt(this.text, start) && keyEnd(this.text, start) < 0) {
      return this.value("", start, indent, depth);
    }

    const item = new Tree("", this.line());
    this.column = start;
    this.block(item, depth);
    return item;
  }

  private map(tree: Tree, depth: number): void {
    const indent = this.column;
    tree.shape = "map";
    while (this.column >= indent) {
      if (this.column > indent) this.exact = false;
      const end = keyEnd(this.text, this.column);
      if (end > this.column) {
        tree.add(this.value(this.key(end), end + 2, this.column, depth));
      } else if (isItemAt(this.text, this.column)) {
        this.exact = false;
        tree.add(this.item(depth));
      } else {
        this.skip(this.line());
        this.advance();
      }
    }
  }

  private key(end: number): string {
    const key = this.text.slice(this.column, end);
    if (isAlphanumeric(key.charCodeAt(0))) return key;
    if (SIMPLY_QUOTED.test(key)) return key.slice(1, -1);
    if (key === "<<" || !PLAIN_START.test(key)) this.exact = false;
    return key;
  }

  /** Reads what follows a key or dash that stands at `indent`. */
  private value(key: string, start: number, indent: number, depth: number): Tree {
    const first = this.index;
    const line = this.line();
    const value = trimmedFrom(this.text, start);
    this.advance();

    if (value === "" || value.charCodeAt(0) === HASH) {
      const tree = new Tree(key, line);
      const listsHere = key !== "" && this.column === indent && isItemAt(this.text, indent);
      if (this.column > indent || listsHere) this.block(tree, depth);
      return tree;
    }

    if (this.column <= indent) {
      const opensQuote = value.charCodeAt(0) === QUOTE;
      if (value === "{}") return collection(key, line, "map");
      if (value === "[]") return collection(key, line, "list");
      if (!opensQuote && isPlain(value)) return scalar(key, line, value);
      if (SIMPLY_QUOTED.test(value)) return scalar(key, line, value.slice(1, -1));
    }
    return this.unusualValue(key, value, first, indent);
  }

  private unusualValue(key: string, value: string, first: number, indent: number): Tree {
    const line = this.numbers[first] ?? 0;
    const isClosed = isPlain(value) || SIMPLY_QUOTED.test(value);
    if (isClosed && keyEnd(this.text, this.column) >= 0) {
      // A deeper key cannot continue a scalar: this line has lost its indentation.
      this.exact = false;
      return scalar(key, line, isPlain(value) ? value : value.slice(1, -1));
    }

    if (value.endsWith(",") && SIMPLY_QUOTED.test(value.slice(0, -1))) {
      // A line of JSON whose braces were cut off.
      this.exact = false;
      return scalar(key, line, value.slice(1, -2));
    }

    while (this.column > indent) this.advance();
    const following = this.texts.slice(first + 1, this.index);
    const texts = [`k: ${value}`, ...following.map((text) => outdent(text, indent))];
    const numbers = this.numbers.slice(first, this.index);
    const tree = libraryYaml({ texts, numbers }, this.aliasLimit)?.get("k");
    if (tree) {
      tree.key = key;
      return tree;
    }

    this.skip(line);
    // No key, so that nobody takes the unread value for an empty one.
    return new Tree("", line);
  }

  private skip(line: number): void {
    this.exact = false;
    this.skipped.push(line);
  }
}

function trimmedFrom(text: string, start: number): string {
  if (start >= text.length) return "";
  const isPadded = text.charCodeAt(start) <= SPACE || text.charCodeAt(text.length - 1) <= SPACE;
  return isPadded ? text.slice(start).trim() : text.slice(start);
}

function outdent(text: string, columns: number): string {
  return text.slice(Math.min(columns, indentOf(text)));
}
