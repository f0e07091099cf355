// scripts/build-portal.ts writes assets.js, since a Worker has no files to read. Git ignores it.

interface Asset {
  readonly type: string;
  readonly hash: string;
  readonly base64: string;
}

/** By file name. */
export const ASSETS: ReadonlyMap<string, Asset>;
