/**
 * An IPv4 address is an unsigned number and an IPv6 address is a bigint, so `===` and Map keys
 * compare by value and a large cluster's addresses cost no objects.
 * 0.0.0.0 and :: are falsy: test for `undefined`. Print with `formatIp`.
 */
export type Ip = number | bigint;
export type Family = 4 | 6;

const DOT = 46;
const ZERO = 48;
const IPV6_GROUP = /^[0-9a-f]{1,4}$/i;
const LONGEST_IPV6 = 45;
const IPV4_MAPPED = 0xffffn;

export function familyOf(ip: Ip): Family {
  return typeof ip === "number" ? 4 : 6;
}

/** Accepts brackets and a zone (`[fe80::1%eth0]`). An IPv4-mapped address becomes IPv4. */
export function parseIp(text: string): Ip | undefined {
  return text.includes(":") ? parseIpv6(text) : parseIpv4(text);
}

function parseIpv4(text: string): number | undefined {
  let address = 0;
  let octet = 0;
  let digits = 0;
  let dots = 0;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code === DOT && digits > 0) {
      address = address * 256 + octet;
      octet = 0;
      digits = 0;
      dots++;
      continue;
    }
    const digit = code - ZERO;
    octet = octet * 10 + digit;
    if (digit < 0 || digit > 9 || ++digits > 3 || octet > 255) return undefined;
  }
  return dots === 3 && digits > 0 ? address * 256 + octet : undefined;
}

function parseIpv6(text: string): Ip | undefined {
  const unbracketed = text.startsWith("[") && text.endsWith("]") ? text.slice(1, -1) : text;
  const bare = unbracketed.split("%", 1)[0] ?? "";
  if (bare.length > LONGEST_IPV6) return undefined;

  const [before = "", after, extra] = bare.split("::");
  const head = parseGroups(before, after === undefined);
  const tail = parseGroups(after ?? "", true);
  if (extra !== undefined || !head || !tail) return undefined;

  const omitted = 8 - head.length - tail.length;
  if (after === undefined ? omitted !== 0 : omitted < 1) return undefined;

  const groups = [...head, ...Array<number>(omitted).fill(0), ...tail];
  const address = groups.reduce((sum, group) => (sum << 16n) | BigInt(group), 0n);
  return address >> 32n === IPV4_MAPPED ? Number(address & 0xffffffffn) : address;
}

function parseGroups(text: string, mayEndInIpv4: boolean): number[] | undefined {
  if (text === "") return [];
  const parts = text.split(":");
  const groups: number[] = [];
  for (const [index, part] of parts.entries()) {
    const ipv4 = mayEndInIpv4 && index === parts.length - 1 ? parseIpv4(part) : undefined;
    if (ipv4 !== undefined) groups.push(ipv4 >>> 16, ipv4 & 0xffff);
    else if (IPV6_GROUP.test(part)) groups.push(Number.parseInt(part, 16));
    else return undefined;
  }
  return groups;
}

/** The canonical spelling: dotted IPv4, or RFC 5952 IPv6. */
export function formatIp(ip: Ip): string {
  if (typeof ip === "number") {
    return `${ip >>> 24}.${(ip >>> 16) & 255}.${(ip >>> 8) & 255}.${ip & 255}`;
  }
  const groups = Array.from({ length: 8 }, (_, index) => {
    return ((ip >> BigInt(112 - 16 * index)) & 0xffffn).toString(16);
  });
  const zeros = longestZeroRun(groups);
  if (zeros.length < 2) return groups.join(":");
  const head = groups.slice(0, zeros.start).join(":");
  const tail = groups.slice(zeros.start + zeros.length).join(":");
  return `${head}::${tail}`;
}

function longestZeroRun(groups: string[]): { start: number; length: number } {
  let longest = { start: 0, length: 0 };
  let length = 0;
  for (const [index, group] of groups.entries()) {
    length = group === "0" ? length + 1 : 0;
    if (length > longest.length) longest = { start: index - length + 1, length };
  }
  return longest;
}

/** IPv4 first, then by value. */
export function compareIps(a: Ip, b: Ip): number {
  if (typeof a !== typeof b) return familyOf(a) - familyOf(b);
  if (a === b) return 0;
  return a < b ? -1 : 1;
}

export function isUnspecified(ip: Ip): boolean {
  return ip === 0 || ip === 0n;
}

export function isLoopback(ip: Ip): boolean {
  return typeof ip === "number" ? ip >>> 24 === 127 : ip === 1n;
}

export function isLinkLocal(ip: Ip): boolean {
  return typeof ip === "number" ? ip >>> 16 === 0xa9fe : ip >> 118n === 0x3fan;
}

export function isMulticast(ip: Ip): boolean {
  return typeof ip === "number" ? ip >>> 28 === 0xe : ip >> 120n === 0xffn;
}
