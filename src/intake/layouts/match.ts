import { LAYOUTS, PART_PATTERNS } from "./tables.ts";

export interface LayoutMatch {
  /** The folder of the machine that the file came from. */
  readonly root: string;
  readonly node?: string;
  readonly command: string;
}

interface Entry {
  readonly pattern: RegExp;
  /** The name of each of the pattern's groups. */
  readonly groups: readonly string[];
  readonly command: string;
}

const ROOT_ENDS = "//";
const LONGEST_PATH = 400;
const SYNTAX = new Map([
  ["**", ".{0,300}?"],
  ["*", "[^/]{0,120}"],
  ["{", "(?:"],
  [",", "|"],
  ["}", ")"],
  [".", "\\."],
]);

function compile(path: string, command: string): Entry {
  const groups: string[] = [];
  const source = path.replace(/<\w+>|\/\/|\*\*|[*{,}.]/g, (token) => {
    const syntax = SYNTAX.get(token);
    if (syntax) return syntax;

    const name = token === ROOT_ENDS ? token : token.slice(1, -1);
    groups.push(name);
    if (token === ROOT_ENDS) return "(?=(.*))(?:/|$)";
    return `(${PART_PATTERNS.get(name) ?? "[\\w.@:=+-]{1,253}?"})`;
  });
  return { pattern: new RegExp(`(?:^|/)${source}$`), groups, command };
}

let entries: readonly Entry[] | undefined;

export function matchLayout(fullPath: string): LayoutMatch | undefined {
  entries ??= LAYOUTS.flat().map(([path, command]) => compile(path, command));
  const path = fullPath.slice(-LONGEST_PATH);

  for (const { pattern, groups, command } of entries) {
    const match = pattern.exec(path);
    if (!match) continue;

    const parts = new Map<string, string>();
    for (const [at, name] of groups.entries())
      parts.set(name, match[at + 1] ?? parts.get(name) ?? "");
    // sos names a file after its command, with underscores for spaces.
    parts.set("command", parts.get("command")?.replaceAll("_", " ") ?? "");

    const belowRoot = parts.get(ROOT_ENDS) ?? match[0];
    return {
      root: fullPath.slice(0, fullPath.length - belowRoot.length),
      node: parts.get("node") || undefined,
      command: command.replace(/<(\w+)>/g, (_, name: string) => parts.get(name) ?? ""),
    };
  }
  return undefined;
}
