import { parseIp } from "../../src/net/ip.ts";
import { hostFormats } from "../../src/parse/host/index.ts";
import { parseWith } from "../support/parse.ts";
import { SAMPLES } from "./samples.ts";

export const ip = parseIp;

/** Parses text as the output of a command line, which may be a pipeline, or empty if unknown. */
export function read(typed, text = SAMPLES[typed], overrides = {}) {
  const [command, ...filters] = typed ? typed.split(" | ").map((stage) => stage.split(" ")) : [];
  const [first, ...following] = (SAMPLES[typed] ?? text).split("\n");
  const format =
    hostFormats.find((known) => command && known.printedBy?.(command)) ??
    hostFormats.find(
      (known) => known.storedAt?.(overrides.path ?? "") || known.starts(first, following),
    );
  const completeness = filters.length > 0 ? "filtered" : "complete";
  const result = parseWith(format, text, { command, filters, completeness, ...overrides });
  const of = (kind) => result.facts.filter((fact) => fact.kind === kind);
  const listings = of("listing").map((listing) => ({ of: listing.of, ...listing.scope }));
  return { ...result, format, of, listings };
}

/** Facts without their places, for comparing one spelling with another. */
export function plain(facts, ...omitted) {
  const replacer = (key, value) => {
    if (["source", "line", ...omitted].includes(key)) return undefined;
    return typeof value === "bigint" ? `${value}` : value;
  };
  return JSON.parse(JSON.stringify(facts, replacer));
}
