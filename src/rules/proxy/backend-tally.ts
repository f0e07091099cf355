import { virtualServerKey } from "../../model/host-facts.ts";
import { qualifiedName } from "../../model/kube-facts.ts";
import { programmedServices } from "../../model/programmed.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { capturedApart, changesBetween, type Located, type Source } from "../../model/source.ts";
import { type Difference, differencesOn } from "./backend-differences.ts";

const MOST_EXAMPLES = 20;
/** Looking for a witness costs a look at every node, so it is done only so often. */
const MOST_CROSS_CHECKS = 200;

/** Counts every difference, and keeps one for each of the first few Services and nodes. */
export class Tally {
  readonly nodes = new Set<string>();
  readonly services = new Set<string>();
  readonly examples: Difference[] = [];

  add(difference: Difference): void {
    const service = qualifiedName(difference.service);
    const isNewService = !this.services.has(service) && this.services.size < MOST_EXAMPLES;
    const isNewNode = !this.nodes.has(difference.host.name) && this.nodes.size < MOST_EXAMPLES;
    if (isNewService || isNewNode) this.examples.push(difference);
    this.services.add(service);
    this.nodes.add(difference.host.name);
  }

  /** The most telling: certain, and with both a stale backend and its successor. */
  example(): Difference | undefined {
    const score = ({ inference, stale, missing }: Difference) => {
      return (inference ? 0 : 4) + (stale.length > 0 ? 2 : 0) + (missing.length > 0 ? 1 : 0);
    };
    return this.examples.toSorted((a, b) => score(b) - score(a))[0];
  }
}

export function tallyDifferences(snapshot: Snapshot): { tally: Tally; atOtherTime?: Difference } {
  const tally = new Tally();
  const atOtherTimes: Difference[] = [];
  if (snapshot.facts("endpoints").length + snapshot.facts("pod").length === 0) return { tally };

  for (const host of snapshot.hosts) {
    for (const difference of differencesOn(snapshot, host)) {
      if (!atDifferentTimes(difference.at, difference.listed)) tally.add(difference);
      else if (atOtherTimes.length < MOST_CROSS_CHECKS) atOtherTimes.push(difference);
    }
  }
  for (const difference of atOtherTimes) {
    if (wasSeenTogether(snapshot, difference) || hasWitness(snapshot, difference))
      tally.add(difference);
  }
  return { tally, atOtherTime: atOtherTimes[0] };
}

export function atDifferentTimes(a: Located, b: Located): boolean {
  return capturedApart(a, b) || changesBetween(a.source, b.source).includes("pods");
}

/** Within one state, what is shown twice is the same twice, so any two showings can be compared. */
function wasSeenTogether(snapshot: Snapshot, { host, frontend, at, listed }: Difference): boolean {
  if (at.source.post === undefined) return false;
  const key =
    frontend?.ip === undefined ? undefined : virtualServerKey({ ...frontend, ip: frontend.ip });
  const typed = ({ command, filters }: Source) => command && JSON.stringify([command, filters]);

  const kernels = snapshot.readings.filter(({ source, facts }) => {
    if (!host.sources.includes(source)) return false;
    if (source === at.source || (typed(source) && typed(source) === typed(at.source))) return true;
    return facts.some(
      (fact) => fact.kind === "virtual-server" && virtualServerKey(fact.match) === key,
    );
  });
  const [{ name, namespace } = {}] = listed.lists;
  const lists = snapshot.facts("endpoints").filter((list) => {
    return list.whole && list.name === name && list.namespace === namespace;
  });
  return kernels.some(({ source }) => {
    return [listed, ...lists].some(
      (list) => !atDifferentTimes({ source, line: source.line }, list),
    );
  });
}

/** Another node, captured together with this one, shows that the endpoints were still current. */
function hasWitness(snapshot: Snapshot, { host, frontend, at, listed }: Difference): boolean {
  if (!frontend) return false;
  const ready = new Set(listed.endpoints.filter((each) => each.ready).map(({ ip }) => ip));
  const others = snapshot.hosts.filter((other) => other !== host);

  return others
    .flatMap((other) => programmedServices(other).at(frontend))
    .some((kernel) => {
      const live = kernel.backends.filter(({ weight }) => weight !== 0);
      const agrees = live.length === ready.size && live.every(({ ip }) => ready.has(ip));
      return agrees && live.length > 0 && !atDifferentTimes(kernel, at);
    });
}
