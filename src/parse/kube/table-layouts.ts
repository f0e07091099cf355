import type { Kind } from "./resources.ts";

/** A table's columns, and the kind of object in its rows if that is one that is read. */
export interface Layout {
  readonly kind: Kind | undefined;
  readonly columns: readonly string[];
  /** Where each column begins, when there was a header. */
  readonly offsets?: readonly number[];
}

const COLUMN_NAME =
  /NOMINATED NODE|READINESS GATES|NODE SELECTOR|AUTO ASSIGN|AVOID BUGGY IPS|(?:LAST|FIRST) SEEN|IPADDRESSPOOL SELECTORS|\S+/g;
const HEADER = /^(?:NAME|NAMESPACE|LAST SEEN)\s[^a-z]{0,4000}$/;

/** Columns that only one kind's table has. The first match counts. */
const SIGNATURES: readonly [readonly string[], Kind][] = [
  [["CLUSTER-IP"], "Service"],
  [["CLUSTER_IP"], "Service"],
  [["ADDRESSTYPE"], "EndpointSlice"],
  [["ENDPOINTS"], "Endpoints"],
  [["READY", "STATUS", "RESTARTS"], "Pod"],
  [["STATUS", "VERSION"], "Node"],
  [["PODCIDR"], "Node"],
  [["INTERNAL-IP"], "Node"],
  [["DESIRED", "NODE SELECTOR"], "DaemonSet"],
  [["UP-TO-DATE", "AVAILABLE"], "Deployment"],
  [["HOLDER"], "Lease"],
  [["REASON", "MESSAGE"], "Event"],
  [["POD-SELECTOR"], "NetworkPolicy"],
  [["AUTO ASSIGN"], "IPAddressPool"],
  [["IPADDRESSPOOLS", "INTERFACES"], "L2Advertisement"],
  [["IPADDRESSPOOLS", "PEERS"], "BGPAdvertisement"],
  [["CIDR", "SELECTOR"], "IPPool"],
];

/** Tables as they look without a header, and how many of their columns a row must have. */
const HEADERLESS: readonly [Kind, number, string][] = [
  ["Service", 5, "NAME TYPE CLUSTER-IP EXTERNAL-IP PORT(S) AGE SELECTOR"],
  ["Service", 5, "NAME CLUSTER-IP EXTERNAL-IP PORT(S) AGE SELECTOR"],
  ["Pod", 5, "NAME READY STATUS RESTARTS AGE IP NODE NOMINATED GATES"],
  [
    "Node",
    5,
    "NAME STATUS ROLES AGE VERSION INTERNAL-IP EXTERNAL-IP OS-IMAGE KERNEL-VERSION RUNTIME",
  ],
  ["EndpointSlice", 5, "NAME ADDRESSTYPE PORTS ENDPOINTS AGE"],
  ["Endpoints", 3, "NAME ENDPOINTS AGE"],
  ["DaemonSet", 8, "NAME DESIRED CURRENT SCHEDULED UP-TO-DATE AVAILABLE NODES AGE"],
  ["Deployment", 5, "NAME READY UP-TO-DATE AVAILABLE AGE"],
  ["Lease", 3, "NAME HOLDER AGE"],
  ["IPAddressPool", 4, "NAME AUTO BUGGY ADDRESSES"],
];

const COUNT = /^\d+$/;
const CELL_PATTERNS = new Map<string, RegExp>([
  ["NAMESPACE", /^[a-z\d][a-z\d-]*$/],
  ["NAME", /^[a-z\d][\w./-]*$/],
  ["TYPE", /^(?:ClusterIP|NodePort|LoadBalancer|ExternalName)$/],
  ["CLUSTER-IP", /^(?:None|<none>|[\da-fx*]{1,4}[.:][\da-fx*.:]+)$/i],
  ["PORT(S)", /^(?:<none>$|\d+(?::\d+)?\/[A-Z])/],
  ["AGE", /^(?:(?:\d+[smhdy]){1,2}|<\w+>)$/],
  ["READY", /^\d+\/\d+$/],
  ["STATUS", /^[A-Z]/],
  ["RESTARTS", /^\d/],
  ["VERSION", /^v\d/],
  ["ADDRESSTYPE", /^IPv[46]$/],
  ["ENDPOINTS", /^(?:<none>|<unset>|\[?[\da-fx]{1,4}[.:][\da-fx.:]{5})/],
  ["DESIRED", COUNT],
  ["CURRENT", COUNT],
  ["UP-TO-DATE", COUNT],
  ["AVAILABLE", COUNT],
  ["ADDRESSES", /^\["/],
]);

export function parseHeader(line: string): Layout | undefined {
  if (!HEADER.test(line.trimStart())) return undefined;
  const matches = [...line.matchAll(COLUMN_NAME)];
  const names = matches.map(([name]) => name);
  const kind = SIGNATURES.find(([telling]) => telling.every((name) => names.includes(name)))?.[1];
  const columns = names.map((name) => name.replace("_", "-"));
  return { kind, columns, offsets: matches.map(({ index }) => index) };
}

/** Splits at spaces, except within `2 (5m ago)` and `+ 3 more...`. */
export function wordsOf(line: string): string[] {
  return line.match(/\S+(?: \(\w{1,12} ago\)| \+ \d{1,9} more\S*)?/g) ?? [];
}

/** Tells a row's columns from the look of its cells. */
export function guessLayout(line: string, expected?: Kind): Layout | undefined {
  const words = wordsOf(line);
  for (const [kind, fewest, names] of HEADERLESS) {
    if ((expected ?? kind) !== kind) continue;
    // Any three words look like a Lease, so only kube-vip's are taken unasked.
    if (kind === "Lease" && !expected && !line.includes("plndr-")) continue;

    for (const prefix of [[], ["NAMESPACE"]]) {
      const columns = [...prefix, ...names.split(" ")];
      if (words.length >= fewest + prefix.length && fits(columns, words)) return { kind, columns };
    }
  }
  return undefined;
}

/** Whether each cell looks as its column's do. */
export function fits(columns: readonly string[], cells: readonly string[]): boolean {
  return columns.every((column, index) => {
    const cell = cells[index];
    return cell === undefined || (CELL_PATTERNS.get(column)?.test(cell) ?? true);
  });
}

/** A row's cells, whether or not its columns are still aligned. */
export function cellsOf(line: string, { columns, offsets }: Layout): string[] {
  const words = wordsOf(line);
  if (words.length === columns.length) return words;

  const isAligned = offsets?.every((offset, index) => {
    return index === 0 || offset >= line.length || line.startsWith("  ", offset - 2);
  });
  if (offsets && isAligned && line.includes("  ")) {
    return offsets.map((offset, index) => line.slice(offset, offsets[index + 1]).trim());
  }

  const wordy = columns.indexOf("OS-IMAGE");
  const extra = words.length - columns.length;
  if (wordy >= 0 && extra > 0) words.splice(wordy, extra + 1, "");
  return words;
}
