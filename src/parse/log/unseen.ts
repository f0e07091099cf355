import { isLogLine } from "./log-format.ts";
import { anyOf } from "./phrase.ts";

/** What introduces a message that the writer expects, asks about or did not find. */
const UNSEEN = anyOf(
  "(?:you|it|that|this|there|dmesg|logs?)(?:'d|'ll| would| should| will| might| may) (?:\\w{1,9} )?(?:see|find|get|show|say|log|print|be)",
  "(?:if|when|do|did|whether) you (?:\\w{1,9} )?(?:see|find|get|have)",
  "(?:look|grep|check|search|watch) (?:\\w{1,9} ){0,3}for",
  "(?:i|we) (?:do|did|can|could|have)(?: ?not|n?'t) (?:see|seen|find|found)(?! (?:why|what|how))",
  "(?:is|are|was|were|has|have|see|saw|shows?) no(?= [\"`'])",
  "no (?:sign|trace) of",
  "nothing like",
);
const LONGEST_REMARK = 1000;

const QUOTATION = /`[^`]{1,400}`|"[^"]{1,400}"/g;
const ADDRESSES_READER = anyOf(
  "you (?:see|get|have|run|hit)",
  "your (?:logs?|dmesg|nodes?|clusters?|pods?|side|end|case|output|setup)",
);
const OWN_SIGHTING = anyOf("i", "we", "my", "our", "your \\w{1,12} (?:says|shows|has|contains)");

/** Someone who speaks only of the reader's cluster quotes messages as examples. */
function isAdvice(line: string): boolean {
  if (!ADDRESSES_READER.test(line)) return false;
  const ownWords = line.replace(QUOTATION, "");
  return ADDRESSES_READER.test(ownWords) && !OWN_SIGHTING.test(ownWords);
}

/** A line without the messages that it names but nobody has seen: "you would see ...". */
export function withoutUnseen(line: string): string {
  if (line.length > LONGEST_REMARK || isLogLine(line)) return line;
  const text = isAdvice(line) ? line.replace(QUOTATION, "") : line;
  if (!UNSEEN.test(text)) return text;

  const sentences = text.split(/(?<=[.!?])\s/);
  return sentences.map((each) => each.slice(0, UNSEEN.exec(each)?.index)).join(" ");
}
