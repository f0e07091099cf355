import type { ParseContext } from "../format.ts";
import { addSetting, type Placed, type Settings } from "./settings.ts";

/** Switches that people put just before a word that is not their value. */
const SWITCHES = new Set(["control-plane", "cluster-init", "upload-certs", "debug", "docker"]);
const FLAG = /^--?[A-Za-z]/;

export interface Flags {
  readonly settings: Settings;
  readonly operands: Placed[];
}

export function isFlag(word: string): boolean {
  return FLAG.test(word);
}

/** Reads `--name=value`, `--name value` and `--switch`. */
export function readFlags(words: readonly Placed[], { source }: ParseContext): Flags {
  const settings: Settings = new Map();
  const operands: Placed[] = [];

  for (let index = 0; index < words.length; index++) {
    const word = words[index];
    if (!word) break;
    if (!isFlag(word.text)) {
      operands.push(word);
      continue;
    }

    const [name, joined] = splitAssignment(word.text.replace(/^--?/, ""));
    const next = words[index + 1];
    if (joined === undefined && next && isValueOf(name, next.text)) {
      addSetting(settings, name, { source, line: next.line }, next.text);
      index++;
    } else {
      addSetting(settings, name, { source, line: word.line }, joined ?? "true");
    }
  }
  return { settings, operands };
}

function isValueOf(name: string, word: string): boolean {
  if (SWITCHES.has(name)) return word === "true" || word === "false";
  return name.endsWith("-arg") || !(isFlag(word) || word.startsWith("$"));
}

/** Reads a list of `name=value`, with or without dashes, as installers pass flags on. */
export function readPassedFlags(items: readonly Placed[], { source }: ParseContext): Settings {
  const settings: Settings = new Map();
  for (const { text, line } of items) {
    const [name, value] = splitAssignment(text.replace(/^--?/, ""));
    if (name) addSetting(settings, name, { source, line }, value ?? "true");
  }
  return settings;
}

export function splitAssignment(text: string): [name: string, value: string | undefined] {
  const equals = text.indexOf("=");
  return equals < 0 ? [text, undefined] : [text.slice(0, equals), text.slice(equals + 1)];
}
