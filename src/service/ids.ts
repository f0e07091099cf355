import { createHash, randomBytes } from "node:crypto";

export function newId(kind: string): string {
  return `${kind}_${randomBytes(10).toString("hex")}`;
}

export function newSecret(): string {
  return randomBytes(32).toString("base64url");
}

export function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}
