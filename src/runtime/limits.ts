import type { Limits } from "../intake/input.ts";
import { DEFAULT_LIMITS } from "../intake/limits.ts";

const NAMES = Object.keys(DEFAULT_LIMITS) as (keyof Limits)[];
const AMOUNT = /^(\d+(?:\.\d+)?) ?(?:([KMGT])i?)?B?$/i;

/** Reads DEADHOP_LIMIT_UPLOAD_BYTES as `uploadBytes`, and so on for every limit. */
export function limitsFrom(environment: Readonly<Record<string, unknown>>): Partial<Limits> {
  const entries = NAMES.flatMap((name) => {
    const variable = `DEADHOP_LIMIT_${name.replace(/[A-Z]/g, "_$&").toUpperCase()}`;
    const value = String(environment[variable] ?? "");
    return value === "" ? [] : [[name, parseAmount(value, variable)]];
  });
  return Object.fromEntries(entries);
}

/** Reads one `NAME=VALUE`. */
export function parseLimit(setting: string): Partial<Limits> {
  const [given, value = ""] = setting.split("=", 2);
  const name = NAMES.find((known) => known === given);
  if (!name) throw new Error(`There is no limit "${given}". The limits are ${NAMES.join(", ")}.`);

  return { [name]: parseAmount(value, `The limit ${name}`) };
}

function parseAmount(text: string, setting: string): number {
  const [, digits, unit] = AMOUNT.exec(text.trim()) ?? [];
  const power = unit ? "KMGT".indexOf(unit.toUpperCase()) + 1 : 0;
  const amount = Math.floor(Number(digits) * 1024 ** power);

  if (amount > 0) return amount;
  throw new Error(`${setting} must be a positive number, such as 500 or 8G, not "${text}".`);
}
