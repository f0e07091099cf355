import { printable } from "../../../report/printable.ts";
import type { ClusterRef } from "../../../service/views.ts";

const RELATIVE = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const EXACT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

const SECONDS_IN: readonly [Intl.RelativeTimeFormatUnit, number][] = [
  ["year", 365 * 86_400],
  ["month", 31 * 86_400],
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
];

export function relativeTime(time: string): string {
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  const fitting = SECONDS_IN.find(([, length]) => Math.abs(seconds) >= length);
  return fitting ? RELATIVE.format(Math.round(seconds / fitting[1]), fitting[0]) : "just now";
}

export function exactTime(time: string): string {
  return EXACT.format(new Date(time));
}

/** From a date or time field, which is in the browser's zone. */
export function isoTime(local: string | undefined): string | undefined {
  return local && new Date(local).toISOString();
}

export function byteSize(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${Math.round(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export function clusterName({ id, name, customer }: ClusterRef): string {
  const own = name ?? `unnamed ${id.slice(2, 8)}`;
  return printable(customer ? `${customer} / ${own}` : own);
}

export function capitalised(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}
