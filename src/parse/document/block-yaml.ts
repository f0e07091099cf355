import { LimitError, libraryYaml } from "./library-yaml.ts";
import { collection, DEEPEST, type Lines, scalar, Tree } from "./tree.ts";

const SPACE = 32;
const HASH = 35;
const DASH = 45;
const COLON = 58;
const BLANK = Number.MAX_SAFE_INTEGER;

const PLAIN_START = /^(?:[\w/.(<$+=~]|[-:][^ ])/;
const SIMPLY_QUOTED = /^(?:"[^"\\]*"|'[^']*')$/;
const QUOTED_KEY = /^(?:"[^"\\]*"|'[^']*'):(?: |$)/;

export interface BlockResult {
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

export function isBlankOrComment(text: string, indent: number): boolean {
  return indent === BLANK || text.charCodeAt(indent) === HASH;
}

export function isItemAt(text: string, column: number): boolean {
  if (text.charCodeAt(column) !== DASH) return false;
  return column + 1 === text.length || text.charCodeAt(column + 1) === SPACE;
}

/** The place of the colon that ends a key beginning at `column`, or -1. */
function keyEnd(text: string, column: number): number {
  const first = text[column];
  if (first === '"' || first === "'") {
    return QUOTED_KEY.test(text.slice(column)) ? text.indexOf(first, column + 1) + 1 : -1;
  }
  if (first === "{" || first === "[") return -1;

  for (let index = column; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code === SPACE) return -1;
    if (code === COLON && (index + 1 === text.length || text.charCodeAt(index + 1) === SPACE)) {
      return index;
    }
  }
  return -1;
}

function isPlain(value: string): boolean {
  if (!PLAIN_START.test(value) || value.endsWith(":")) return false;
  return !value.includes(" ") || !(value.includes(": ") || value.includes(" #"));
}

class BlockReader {
  private readonly texts: string[];
  private readonly numbers: number[];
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
      this.column = indentOf(this.text);
      if (!isBlankOrComment(this.text, this.column)) return;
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
    while (this.text[start] === " ") start++;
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
        tree.add(this.value(this.key(end), end + 1, this.column, depth));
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
    const initial = key.charAt(0);
    if (initial >= "a" && initial <= "z") return key;
    if (SIMPLY_QUOTED.test(key)) return key.slice(1, -1);
    if (key === "<<" || !PLAIN_START.test(key)) this.exact = false;
    return key;
  }

  /** Reads what follows a key or dash that stands at `indent`. */
  private value(key: string, start: number, indent: number, depth: number): Tree {
    const first = this.index;
    const line = this.line();
    const value = this.text.slice(start).trim();
    this.advance();

    if (value === "" || value.charCodeAt(0) === HASH) {
      const tree = new Tree(key, line);
      const listsHere = key !== "" && this.column === indent && isItemAt(this.text, indent);
      if (this.column > indent || listsHere) this.block(tree, depth);
      return tree;
    }

    if (this.column <= indent) {
      if (isPlain(value)) return scalar(key, line, value);
      if (SIMPLY_QUOTED.test(value)) return scalar(key, line, value.slice(1, -1));
      if (value === "{}") return collection(key, line, "map");
      if (value === "[]") return collection(key, line, "list");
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

function outdent(text: string, columns: number): string {
  return text.slice(Math.min(columns, indentOf(text)));
}
