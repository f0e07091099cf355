const ESCAPED_IN_DOUBLE_QUOTES = '"\\$`';
const CLOSING_QUOTES = new Map([
  ["'", "'"],
  ['"', '"'],
  // Editors and chat programs curl the quotes of a pasted command.
  ["“", "”"],
  ["‘", "’"],
]);

export interface Word {
  readonly text: string;
  /** Where it begins in the command. */
  readonly offset: number;
}

/**
 * Splits a command as a shell does, without expanding anything. An unquoted `|`, `||`, `&&` or `;`
 * is a word of its own, a comment is dropped, and a quote left open runs to the end.
 */
export function splitWords(text: string): string[] {
  return scanWords(text).words.map((word) => word.text);
}

/** `splitWords`, with each word's place and whether a quote was left open. */
export function scanWords(text: string): { words: Word[]; open: boolean } {
  const words: Word[] = [];
  let open = false;
  let index = 0;

  while (index < text.length) {
    const operator = operatorAt(text, index);
    if (isSpace(text.charAt(index))) {
      index++;
    } else if (text[index] === "\\" && (text[index + 1] ?? "\n") === "\n") {
      index += 2;
    } else if (text[index] === "#") {
      const lineEnd = text.indexOf("\n", index);
      index = lineEnd < 0 ? text.length : lineEnd;
    } else if (operator) {
      words.push({ text: operator, offset: index });
      index += operator.length;
    } else {
      const word = readWord(text, index);
      words.push({ text: word.text, offset: index });
      ({ end: index, open } = word);
    }
  }
  return { words, open };
}

export function isOperator(word: string): boolean {
  return operatorAt(word, 0) === word;
}

/** The last part of a path. */
export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

interface Piece {
  readonly text: string;
  readonly end: number;
  readonly open: boolean;
}

function readWord(text: string, start: number): Piece {
  let word = "";
  let index = start;

  while (index < text.length && !isSpace(text.charAt(index)) && !operatorAt(text, index)) {
    const character = text.charAt(index);
    const closing = CLOSING_QUOTES.get(character);
    if (closing) {
      const quoted = readQuoted(text, index + 1, closing);
      word += quoted.text;
      if (quoted.open) return { ...quoted, text: word };
      index = quoted.end;
    } else if (character === "\\") {
      if (text[index + 1] !== "\n") word += text.charAt(index + 1);
      index += 2;
    } else {
      word += character;
      index++;
    }
  }
  return { text: word, end: index, open: false };
}

function readQuoted(text: string, start: number, closing: string): Piece {
  let quoted = "";
  for (let index = start; index < text.length; index++) {
    const character = text.charAt(index);
    if (character === closing) return { text: quoted, end: index + 1, open: false };

    const next = text[index + 1];
    const escapes = character === "\\" && closing === '"' && next !== undefined;
    if (escapes && next === "\n") index++;
    else if (escapes && ESCAPED_IN_DOUBLE_QUOTES.includes(next)) quoted += text.charAt(++index);
    else quoted += character;
  }
  return { text: quoted, end: text.length, open: true };
}

function operatorAt(text: string, index: number): string | undefined {
  const character = text[index];
  if (character === "|") return text[index + 1] === "|" ? "||" : "|";
  if (character === "&" && text[index + 1] === "&") return "&&";
  return character === ";" ? ";" : undefined;
}

function isSpace(character: string): boolean {
  return character === " " || character === "\t" || character === "\n" || character === "\r";
}
