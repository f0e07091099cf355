import { formatIp } from "../../../src/net/ip.ts";
import { parseWith } from "../../support/parse.ts";

export function factsOf(kind, format, text, options = {}) {
  return parseWith(format, text, options).facts.filter((fact) => fact.kind === kind);
}

export function addresses(list) {
  return list?.map((item) => formatIp(item.ip ?? item.value));
}

/** Each Config as its component and its settings, with the line of each value. */
export function configsOf(format, text, options = {}) {
  return factsOf("config", format, text, options).map((config) => ({
    ...config,
    settings: Object.fromEntries(
      [...config.settings].map(([key, values]) => [
        key,
        values.map(({ value, line }) => `${value}@${line}`).join(" "),
      ]),
    ),
  }));
}
