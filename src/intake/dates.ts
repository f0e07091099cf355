const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const MONTH = `(?<month>${MONTHS.join("|")})[a-z]{0,6}\\.?`;
const DAYS = [
  /\b(?<year>20\d\d)-(?<month>\d\d)-(?<day>\d\d)/,
  new RegExp(`\\b(?<day>\\d\\d?)[ /-]${MONTH},?[ /-](?<year>20\\d\\d)\\b`, "i"),
  new RegExp(`\\b${MONTH} {1,2}(?<day>\\d\\d?)\\b.{0,24}? (?<year>20\\d\\d)\\b`, "i"),
];
const CLOCK = /(\d\d?):(\d\d)(?::(\d\d))?(?: ?([AP]M))?(?: ?([+-])(\d\d):?(\d\d))?/i;

const MINUTE = 60_000;
export const DAY = 24 * 60 * MINUTE;

export interface StatedTime {
  readonly time: number;
  /** Without one, `time` is the start of the day. */
  readonly hasClock: boolean;
}

/** Reads what `date` prints and what trackers put on a post. A zone's name is taken as UTC. */
export function timeIn(line: string): StatedTime | undefined {
  const text = line.slice(0, 200);
  const { year, month = "", day } = DAYS.map((form) => form.exec(text)).find(Boolean)?.groups ?? {};
  if (!year) return undefined;

  const monthIndex = /\d/.test(month) ? Number(month) - 1 : MONTHS.indexOf(month.toLowerCase());
  const midnight = Date.UTC(Number(year), monthIndex, Number(day));
  const [, hour, minute, second = 0, half, sign, zoneHours = 0, zoneMinutes = 0] =
    CLOCK.exec(text) ?? [];
  if (hour === undefined) return { time: midnight, hasClock: false };

  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  const zone = (Number(zoneHours) * 60 + Number(zoneMinutes)) * (sign === "-" ? -1 : 1);
  const minutes = hours * 60 + Number(minute) - zone;
  return { time: midnight + minutes * MINUTE + Number(second) * 1000, hasClock: true };
}
