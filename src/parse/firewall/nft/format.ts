import { baseName } from "../../command-line.ts";
import type { Format } from "../../format.ts";
import { withoutCutLine } from "../last-line.ts";
import { BLOCK, cleanLine, looksLikeMapElement, looksLikeRule, TABLE } from "./lines.ts";
import { NftParser } from "./parser.ts";

const WARNING = /^# Warning: table ip6? \S+ is managed by iptables-nft/;
const SETTING = /^(type|typeof|flags|size|timeout|comment|elements|auto-merge|policy|hook)\b/;
const ELEMENTS_LINE = /^[\w"][^ ]*(,| \.| \}| :| timeout| expires| comment)/;
const UNMISTAKABLE = /\b(dnat (ip6? )?to \S*\d|counter packets \d+ bytes|vmap [{@])/;

export const nft: Format = {
  id: "nft",
  printedBy([program, ...words]) {
    const asksForJson = words.some((word) => word === "--json" || /^-[a-z]*j/.test(word));
    const lists = /\blist (ruleset|table|chains?|sets?|maps?)\b/.test(words.join(" "));
    return program === "nft" && lists && !asksForJson;
  },
  storedAt: (path) => /^nft(ables)?([-_](list|ruleset))*(\.txt)?$/.test(baseName(path)),
  starts(text, following) {
    const line = cleanLine(text);
    if (TABLE.test(line) || WARNING.test(line)) return true;
    if (BLOCK.test(line)) {
      const next = cleanLine(following[0] ?? "");
      return next.startsWith("type ") || (line.startsWith("chain ") && looksLikeRule(next));
    }
    if (line.includes(" : goto ") && looksLikeMapElement(line)) return true;
    return looksLikeRule(line) && UNMISTAKABLE.test(line);
  },
  continues(text) {
    const line = cleanLine(text);
    if (line === "}" || text.startsWith("\t") || looksLikeRule(line)) return true;
    if ([TABLE, BLOCK, WARNING, SETTING].some((form) => form.test(line))) return true;
    return ELEMENTS_LINE.test(line) && (line.endsWith(",") || line.endsWith("}"));
  },
  open: (context) => withoutCutLine(new NftParser(context), context),
};
