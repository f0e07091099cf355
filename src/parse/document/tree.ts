/** A YAML or JSON value that knows its line. Every scalar is text, and null is no text. */
export class Tree {
  /** Empty for a list's item and for the root. */
  key = "";
  /** Of its key, when it has one. */
  line = 0;
  text: string | undefined = undefined;
  children: Tree[] = NO_CHILDREN;
  shape: "scalar" | "map" | "list" = "scalar";
  /** Lines may be missing from it, so what it lacks is unknown. */
  cut = false;
  /** A key with nothing after it, unlike `null` or `[]`. */
  isBare = true;
  /** For text of several lines, the file's line on which each begins. */
  textLines: readonly number[] | undefined = undefined;

  constructor(key: string, line: number) {
    this.key = key;
    this.line = line;
  }

  /** Of duplicate keys, the last wins. */
  get(key: string): Tree | undefined {
    for (let index = this.children.length - 1; index >= 0; index--) {
      const child = this.children[index];
      if (child?.key === key) return child;
    }
    return undefined;
  }

  /** Follows a dotted path. */
  at(path: string): Tree | undefined {
    const dot = path.indexOf(".");
    return dot < 0 ? this.get(path) : this.get(path.slice(0, dot))?.at(path.slice(dot + 1));
  }

  textOf(key: string): string | undefined {
    return this.get(key)?.text;
  }

  list(key: string): readonly Tree[] {
    return this.get(key)?.children ?? NO_CHILDREN;
  }

  /** The first value with this key at any depth. */
  find(key: string): Tree | undefined {
    const own = this.get(key);
    if (own) return own;
    for (const child of this.children) {
      const found = child.find(key);
      if (found) return found;
    }
    return undefined;
  }

  add(child: Tree): void {
    this.isBare = false;
    if (this.children === NO_CHILDREN) this.children = [child];
    else this.children.push(child);
  }

  /** Marks all that is still open after this line, since the missing lines could be theirs. */
  cutAfter(line: number): void {
    this.cut = true;
    this.children.findLast((child) => child.line <= line)?.cutAfter(line);
  }

  cutEverywhere(): void {
    this.cut = true;
    for (const child of this.children) child.cutEverywhere();
  }
}

const NO_CHILDREN: Tree[] = [];

/** Deeper documents are refused, which keeps every walk of a Tree within the stack. */
export const DEEPEST = 100;

export function scalar(key: string, line: number, text: string | undefined): Tree {
  const tree = new Tree(key, line);
  tree.isBare = text === undefined;
  if (text !== "null" && text !== "~") tree.text = text;
  return tree;
}

export function collection(
  key: string,
  line: number,
  shape: "map" | "list",
  children: readonly Tree[] = [],
): Tree {
  const tree = new Tree(key, line);
  tree.shape = shape;
  tree.isBare = false;
  for (const child of children) tree.add(child);
  return tree;
}

/** Lines of text with their numbers in the file. */
export interface Lines {
  readonly texts: string[];
  readonly numbers: number[];
  /** Each line's indentation, when the caller has already measured it. */
  readonly indents?: readonly number[];
}

/** Receives the documents of a stream. A List arrives item by item, and then without its items. */
export interface DocumentSink {
  document(tree: Tree): void;
  /** `listKind` is known when it came before the items. */
  item(tree: Tree, listKind: string | undefined): void;
  /** `whole`: the List reached its end and lost no item. */
  listEnd(envelope: Tree, whole: boolean): void;
}
