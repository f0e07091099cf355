import type { Snapshot } from "../model/snapshot/snapshot.ts";
import { isDeniedByPolicy } from "../trace/index.ts";
import type { Comparison, PathSummary } from "./report.ts";

export type PathChange = keyof Comparison["paths"];

type Path = Pick<PathSummary, "key" | "status" | "request">;

/** `earlier` are the paths of `before`. */
export function comparePaths<T extends Path>(
  before: Snapshot,
  earlier: readonly Path[],
  later: readonly T[],
): Record<PathChange, T[]> {
  const earlierByKey = new Map(earlier.map((path) => [path.key, path]));
  const changes = later.map((path) => changeOf(before, earlierByKey.get(path.key), path));
  const those = (change: PathChange) => later.filter((_, index) => changes[index] === change);
  return {
    broke: those("broke"),
    healed: those("healed"),
    opened: those("opened"),
    closed: those("closed"),
  };
}

function changeOf(before: Snapshot, was: Path | undefined, is: Path): PathChange | undefined {
  if (was?.status === "ok" && is.status === "broken") return "broke";
  if (was?.status === "ok" && is.status === "intended") return "closed";
  if (is.status !== "ok") return undefined;
  if (was?.status === "intended") return "opened";
  if (was?.status !== "broken") return undefined;

  // A faulty rule above a policy chain hides that the policy refuses the path as well.
  return isDeniedByPolicy(before, was.request) ? "opened" : "healed";
}
