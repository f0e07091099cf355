/** The first segment of every page's path, in the order of the menu. */
export const SECTIONS = [
  "upload",
  "issues",
  "bundles",
  "clusters",
  "patterns",
  "rules",
  "api",
  "tokens",
] as const;

export type Section = (typeof SECTIONS)[number];
