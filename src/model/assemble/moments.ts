import { groupBy } from "../collections.ts";
import type { Fact, FactKind, Reading } from "../fact.ts";
import { answers, type Listing } from "../listing.ts";
import type { Source } from "../source.ts";
import { divergingFolder } from "./clusters.ts";
import type { Placement } from "./placement.ts";
import { type Statement, statementsOf } from "./statements.ts";

/** What stays true of a cluster until something says otherwise. */
const LASTING_KINDS = new Set<FactKind>([
  "node",
  "service",
  "workload",
  "address-pool",
  "advertisement",
  "config",
  "cni-config",
  "balancer",
  "floating-address",
  "host-identity",
  "claim",
]);

/** Sources no further apart than this were pasted together. */
const BLOCK_GAP_LINES = 3;

/** A reading with what it says, worked out only if there is something to compare it with. */
class Account {
  readonly reading: Reading;
  readonly inherited: boolean;
  readonly #placement: Placement;
  #statements?: Map<string, Statement>;

  constructor(reading: Reading, placement: Placement, inherited = false) {
    this.reading = reading;
    this.inherited = inherited;
    this.#placement = placement;
  }

  /**
   * Only accounts with equal topics can conflict. Within a bundle, two formats show one moment,
   * so files conflict only with a namesake in another folder.
   */
  get topic(): string {
    const { source } = this.reading;
    if (source.post !== undefined) return "paste";
    const machine = this.#placement.locate({ source, line: source.line });
    return [machine, source.kind, source.path.split("/").at(-1)].join("\n");
  }

  conflictsWith(other: Account): boolean {
    if (this.reading.source.path === other.reading.source.path && this.topic !== "paste")
      return false;
    for (const [key, { value }] of this.#said()) {
      const otherValue = other.#said().get(key)?.value;
      if (value !== undefined && otherValue !== undefined && value !== otherValue) return true;
    }
    return this.#lacksSomethingOf(other) || other.#lacksSomethingOf(this);
  }

  #lacksSomethingOf(other: Account): boolean {
    const [mine, theirs] = [this.reading.source, other.reading.source];
    const machineOf = (source: Source) => this.#placement.locate({ source, line: source.line });
    if (mine.kind !== theirs.kind || machineOf(mine) !== machineOf(theirs)) return false;

    // However it was filtered, one command would have shown the same things twice.
    const repeated = typed(mine) !== undefined && typed(mine) === typed(theirs);
    const listings = this.reading.facts.filter((fact): fact is Listing => fact.kind === "listing");
    return [...other.#said()].some(([key, { listedIn }]) => {
      if (!listedIn || this.#said().has(key)) return false;
      return repeated || listings.some((listing) => answers(listing, listedIn.of, listedIn.scope));
    });
  }

  #said(): Map<string, Statement> {
    this.#statements ??= new Map(
      this.reading.facts.flatMap((fact) => {
        const machine = this.#placement.hostOf(fact) ?? "";
        return statementsOf(fact).map((each) => [`${machine}\n${each.subject}`, each] as const);
      }),
    );
    return this.#statements;
  }
}

/** Cuts one cluster's sources into its states over time, wherever one contradicts an earlier one. */
export function splitMoments(readings: readonly Reading[], placement: Placement): Reading[][] {
  let moment = new Moment([]);
  const moments = [moment];
  for (const reading of plusSidesLast(readings)) {
    const account = new Account(reading, placement);
    const contradicted = moment.conflicts(account).findLast(({ inherited }) => !inherited);
    if (contradicted) {
      const companions = moment.takeCompanions(account, contradicted);
      moment = new Moment(moment.accounts.map((earlier) => inherit(earlier, placement)));
      moments.push(moment);
      for (const companion of companions) moment.add(companion);
    }
    moment.add(account);
  }
  return moments.map(({ accounts }) => {
    const shown = accounts.filter(
      ({ inherited, reading }) => !inherited || reading.facts.length > 0,
    );
    return shown.map(({ reading }) => reading);
  });
}

/** A thread is compared with no more than this many of its latest sources, to stay linear. */
const COMPARED_ACCOUNTS = 200;

class Moment {
  accounts: Account[];
  #byTopic: Map<string, Account[]>;

  constructor(accounts: Account[]) {
    this.accounts = accounts;
    this.#byTopic = groupBy(accounts, ({ topic }) => topic);
  }

  conflicts(account: Account): Account[] {
    const peers = this.#byTopic.get(account.topic)?.slice(-COMPARED_ACCOUNTS) ?? [];
    return peers.filter((peer) => peer.conflictsWith(account));
  }

  /** What was only inherited gives way to what is newly shown. */
  add(account: Account): void {
    if (this.accounts[0]?.inherited)
      this.#remove(this.conflicts(account).filter((old) => old.inherited));
    this.accounts.push(account);
    const peers = this.#byTopic.get(account.topic);
    if (peers) peers.push(account);
    else this.#byTopic.set(account.topic, [account]);
  }

  /** Removes the latest sources that belong with `next` although they contradicted nothing. */
  takeCompanions(next: Account, contradicted: Account): Account[] {
    const since = this.accounts.slice(this.accounts.indexOf(contradicted) + 1);
    const companions = findCompanions(since, next.reading, contradicted.reading.source);
    this.#remove(companions);
    return companions;
  }

  #remove(accounts: readonly Account[]): void {
    if (accounts.length === 0) return;
    const leaving = new Set(accounts);
    this.accounts = this.accounts.filter((account) => !leaving.has(account));
    this.#byTopic = groupBy(this.accounts, ({ topic }) => topic);
  }
}

function findCompanions(since: readonly Account[], next: Reading, old: Source): Account[] {
  const { source } = next;
  if (source.diffSide === "after") return [];
  if (source.post === undefined) {
    const folder = divergingFolder(old.path, source.path);
    return since.filter(({ reading }) => reading.source.path.startsWith(folder));
  }
  // Backends pasted beside newer endpoints must not be judged by the older ones.
  if (source.post !== old.post && next.facts.some((fact) => fact.kind === "endpoints")) {
    return since.filter(({ reading }) => reading.source.post === source.post);
  }

  const block: Account[] = [];
  let first = source;
  for (const account of since.toReversed()) {
    if (!adjacent(account.reading.source, first) || account.reading.source.kind === "prose") break;
    block.unshift(account);
    first = account.reading.source;
  }
  return adjacent(old, first) ? [] : block;
}

/** A loop's unexpanded variable stands for another command each time. */
function typed({ command, filters = [] }: Source): string | undefined {
  const line = command && [command, ...filters].map((words) => words.join(" ")).join(" | ");
  return line?.includes("$") ? undefined : line;
}

function adjacent(earlier: Source, later: Source): boolean {
  return earlier.path === later.path && later.line - earlier.endLine <= BLOCK_GAP_LINES;
}

/** What follows a diff in a thread is as likely to describe the fault as the repair. */
function plusSidesLast(readings: readonly Reading[]): Reading[] {
  const isPlusSide = ({ source }: Reading) => source.diffSide === "after";
  return [...readings.filter((each) => !isPlusSide(each)), ...readings.filter(isPlusSide)];
}

function inherit({ reading }: Account, placement: Placement): Account {
  return new Account(
    { source: reading.source, facts: reading.facts.filter(lasts) },
    placement,
    true,
  );
}

function lasts(fact: Fact): boolean {
  return fact.kind === "listing" ? fact.of === "nodes" : LASTING_KINDS.has(fact.kind);
}
