import type { FirewallBackend } from "../../../model/firewall.ts";
import type { Family } from "../../../net/ip.ts";

export interface IptablesCommand {
  readonly prints: "save" | "rules" | "list";
  readonly family: Family;
  readonly backend: FirewallBackend;
  /** Undefined when every table is saved. */
  readonly table?: string;
  /** The chain, and perhaps the number of a rule in it, that the output is narrowed to. */
  readonly operands: readonly string[];
}

const PROGRAM = /^ip(6?)tables(?:-(legacy|nft))?(-save)?$/;
const LONG_OPTIONS = new Map([
  ["--list", "-L"],
  ["--list-rules", "-S"],
  ["--table", "-t"],
]);

/** Undefined for a command that prints no rules. */
export function parseCommand(words: readonly string[] = []): IptablesCommand | undefined {
  const program = PROGRAM.exec(words[0] ?? "");
  if (!program) return undefined;

  const { flags, table, operands } = readArguments(words.slice(1));
  const family = program[1] ? 6 : 4;
  const backend = program[2] ? namedBackend(program[2]) : "iptables";
  if (program[3]) return { prints: "save", family, backend, table, operands: [] };
  if (!flags.includes("S") && !flags.includes("L")) return undefined;
  const prints = flags.includes("S") ? "rules" : "list";
  return { prints, family, backend, table: table ?? "filter", operands };
}

function namedBackend(suffix: string): FirewallBackend {
  return suffix === "nft" ? "iptables-nft" : "iptables-legacy";
}

interface Arguments {
  flags: string;
  table?: string;
  readonly operands: string[];
}

function readArguments(words: readonly string[]): Arguments {
  const read: Arguments = { flags: "", operands: [] };
  const spelled = words.flatMap((word) => word.split("=")).map((w) => LONG_OPTIONS.get(w) ?? w);
  for (const word of spelled) {
    if (read.table === "") {
      read.table = word;
    } else if (/^-[a-zA-Z]/.test(word)) {
      const tableAt = word.indexOf("t");
      read.flags += tableAt < 0 ? word : word.slice(0, tableAt);
      if (tableAt >= 0) read.table = word.slice(tableAt + 1);
    } else if (isOperand(word, read.operands)) {
      read.operands.push(word);
    }
  }
  return read;
}

/** A number before the chain belongs to --wait. */
function isOperand(word: string, earlier: readonly string[]): boolean {
  if (word.startsWith("-") || word.includes(">")) return false;
  return earlier.length > 0 || !/^\d+$/.test(word);
}
