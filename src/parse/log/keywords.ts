/** Every match holds one of these, in lower case. Undefined when nothing can be promised. */
type Keywords = readonly string[] | undefined;

const TOKEN = /[a-z ]+(?![?*+{])|\(\?<?[:=!]|\[(?:\\.|[^\]\\])*\]|\{[\d,]+\}|\\?./gy;
const LETTERS = /^[a-z ]+$/;
const MAY_BE_ABSENT = /^(?:[?*]|\{0)/;
/** Named groups, and escapes whose digits or names would be taken for text. */
const UNUSUAL = /\(\?<[^=!]|\\[cikpux]/i;

/**
 * A pattern whose `test` first looks for words that every match must hold. V8 compiles a pattern when
 * it is first used, and compiling all the phrases takes a fifth of the time for a small paste.
 */
export class KeywordPattern extends RegExp {
  #keywords: Keywords | null = null;

  override test(text: string): boolean {
    if (this.#keywords === null) this.#keywords = keywordsOf(this);
    const lowerCased = text.toLowerCase();
    const mayMatch = this.#keywords?.some((word) => lowerCased.includes(word)) ?? true;
    return mayMatch && super.test(text);
  }
}

function keywordsOf({ source, unicode }: RegExp): Keywords {
  if (unicode || UNUSUAL.test(source)) return undefined;
  return ofAlternatives(source.match(TOKEN)?.reverse() ?? []);
}

/** Takes tokens off the end, up to and including the bracket that closes the group. */
function ofAlternatives(tokens: string[]): Keywords {
  const alternatives = [ofSequence(tokens)];
  while (tokens.pop() === "|") alternatives.push(ofSequence(tokens));
  return alternatives.includes(undefined) ? undefined : alternatives.flatMap((each) => each ?? []);
}

/** Any part that must be there would do. The one with the longest words rules out the most. */
function ofSequence(tokens: string[]): Keywords {
  let best: Keywords;
  while (tokens.length > 0 && tokens.at(-1) !== "|" && tokens.at(-1) !== ")") {
    const part = ofPart(tokens);
    if (shortest(part) > shortest(best) && !MAY_BE_ABSENT.test(tokens.at(-1) ?? "")) best = part;
  }
  return best;
}

function ofPart(tokens: string[]): Keywords {
  const token = tokens.pop() ?? "";
  if (!token.startsWith("(")) return LETTERS.test(token) ? [token] : undefined;

  const inside = ofAlternatives(tokens);
  return token.endsWith("!") ? undefined : inside;
}

function shortest(keywords: Keywords): number {
  return keywords ? Math.min(...keywords.map((word) => word.length)) : 0;
}
