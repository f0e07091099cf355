const LONGEST_NAME = 255;

/** " Did you mean X?" if one of the candidates is close enough, and otherwise nothing. */
export function didYouMean(given: string, candidates: readonly string[], prefix = ""): string {
  if (given.length > LONGEST_NAME) return "";

  const tolerance = Math.max(2, given.length / 4);
  const [closest] = candidates
    .map((name) => ({ name, cost: name.startsWith(given) ? 1 : editDistance(given, name) }))
    .filter(({ cost }) => cost <= tolerance && cost < given.length)
    .sort((first, second) => first.cost - second.cost);

  return closest ? ` Did you mean ${prefix}${closest.name}?` : "";
}

function editDistance(from: string, to: string): number {
  let above = Array.from({ length: to.length + 1 }, (_, column) => column);

  for (let row = 0; row < from.length; row++) {
    const costs = [row + 1];
    for (let column = 0; column < to.length; column++) {
      const replace = (above[column] ?? 0) + (from[row] === to[column] ? 0 : 1);
      costs.push(Math.min(replace, (above[column + 1] ?? 0) + 1, (costs[column] ?? 0) + 1));
    }
    above = costs;
  }
  return above[to.length] ?? 0;
}
