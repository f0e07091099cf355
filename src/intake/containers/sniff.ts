import type { Buffer } from "node:buffer";
import type { Bytes } from "../bytes.ts";

export type Compression = "gzip" | "xz" | "zstd";
export type Container = Compression | "tar" | "zip";

export interface Member {
  readonly name: string;
  readonly modifiedAt?: number;
  /** Valid until the next member is asked for. It need not be read. */
  readonly bytes: Bytes;
}

/** The archive's own bytes are at fault, and not the disk or network that delivered them. */
export class DamagedArchive extends Error {}

export function damaged(container: Container, cause: unknown): DamagedArchive {
  const detail = cause instanceof Error ? cause.message : String(cause);
  const state = /unexpected (end|EOF)|end of central/i.test(detail)
    ? "is cut off before its end"
    : `is damaged (${detail})`;
  return new DamagedArchive(`the ${container} data ${state}`);
}

const SIGNATURES: readonly (readonly [Container, offset: number, latin1: string])[] = [
  ["gzip", 0, "\x1f\x8b"],
  ["xz", 0, "\xfd7zXZ\0"],
  ["zstd", 0, "\x28\xb5\x2f\xfd"],
  // pzstd begins with a skippable frame.
  ["zstd", 0, "\x50\x2a\x4d\x18"],
  ["zip", 0, "PK\x03\x04"],
  ["zip", 0, "PK\x05\x06"],
  ["tar", 257, "ustar\0"],
  ["tar", 257, "ustar  \0"],
];

const UNSUPPORTED = [
  ["bzip2", "BZh"],
  ["7-Zip", "7z\xbc\xaf"],
  ["RAR", "Rar!"],
  ["PDF", "%PDF"],
  ["PNG", "\x89PNG"],
  ["JPEG", "\xff\xd8\xff"],
  ["packet capture", "\xd4\xc3\xb2\xa1"],
] as const;

function hasAt(head: Buffer, offset: number, signature: string): boolean {
  return head.toString("latin1", offset, offset + signature.length) === signature;
}

export function containerOf(head: Buffer): Container | undefined {
  return SIGNATURES.find(([, offset, signature]) => hasAt(head, offset, signature))?.[0];
}

/** The name of a well-known kind of file that cannot be read. */
export function unsupportedKindOf(head: Buffer): string | undefined {
  return UNSUPPORTED.find(([, signature]) => hasAt(head, 0, signature))?.[0];
}
