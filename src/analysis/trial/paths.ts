import { groupBy, uniqueBy } from "../../base/collections.ts";
import { listOf } from "../../base/words.ts";
import type { Changed } from "../../change/index.ts";
import type { Located } from "../../model/facts/source.ts";
import type { Snapshot } from "../../model/snapshot/snapshot.ts";
import { reachability } from "../../trace/index.ts";
import type { Check } from "../../trace/types.ts";
import type { RuleFault } from "../examine.ts";
import { comparePaths, type PathChange } from "../path-changes.ts";
import type { PathSummary } from "../report.ts";
import { summariseCheck } from "../summaries.ts";
import { affectedBy } from "./affected.ts";
import {
  type Connection,
  configured,
  lookUps,
  MOST_PAIRS,
  pairs,
  servicePorts,
} from "./connections.ts";
import type { Standing } from "./standing.ts";
import { urls } from "./urls.ts";

export interface ChangedPath {
  readonly change: PathChange;
  /** Its description says what changed. */
  readonly path: PathSummary;
  /** The line of the change that it follows from. */
  readonly at?: Located;
}

export interface ChangedPaths {
  readonly paths: readonly ChangedPath[];
  /** What was not judged, or whose answer is no longer known. */
  readonly doubts: readonly string[];
}

/** The paths through the nodes, and the connections between workloads, that a change alters. */
export function changedPaths(
  before: Snapshot,
  changed: Changed,
  faults: readonly RuleFault[] = [],
): ChangedPaths {
  const after = changed.snapshot;
  if (after === before) return { paths: [], doubts: [] };

  const affected = affectedBy(before, after, changed.effects);
  const others = pairs(
    before,
    after,
    affected,
    faults.flatMap(({ fault }) => fault.wanted ?? []),
  );
  const all = [
    ...lookUps(before, after, affected),
    ...configured(before, after, affected),
    ...urls(before, after, affected, changed.effects),
    ...servicePorts(before, affected),
    ...others.connections.filter(({ request }) => !request.to.endsWith(":53")),
  ];
  const judged = uniqueBy(all, ({ client, target }) => `${client} ${target}`).flatMap(
    (connection) => {
      const [was, is] = [connection.standing(before), connection.standing(after)];
      return was.state === is.state ? [] : { connection, was, is };
    },
  );

  const traced = tracedPaths(before, after);
  const lost = judged.filter(
    ({ connection, was, is }) => connection.isNeeded && was.state === "works" && isOpen(is),
  );
  const unknown = [
    ...lost.map(({ connection: { client, target } }) => `${client} to ${target}`),
    ...traced.lost,
  ];
  const doubts = [
    ...(unknown.length > 0 ? [`Whether these still work is not known: ${listOf(unknown)}.`] : []),
    ...(others.isCut
      ? [
          `Of the connections that no setting asks for, at most ${MOST_PAIRS} are judged, neighbours first.`,
        ]
      : []),
  ];
  return { paths: [...connectionPaths(judged, changed), ...traced.paths], doubts };
}

interface Judged {
  readonly connection: Connection;
  readonly was: Standing;
  readonly is: Standing;
}

function isOpen({ state }: Standing): boolean {
  return state === "unknown" || state === "doubtful";
}

function changeOf({ connection: { isNeeded, client }, was, is }: Judged): PathChange | undefined {
  if (is.state === "works") {
    if (was.state === "fails" || was.state === "doubtful") return "healed";
    if (was.state === "denied") return isNeeded ? "healed" : "opened";
    return undefined;
  }
  const isNew = isNeeded && was.state === "absent";
  // Pods need not declare their ports, so a doubtful connection may well work.
  const worked = was.state === "works" || (was.state === "doubtful" && is.state !== "absent");
  if (isOpen(is) || !(worked || isNew)) return undefined;
  if (is.state === "absent") return client ? undefined : "closed";
  return isNeeded || is.state === "fails" ? "broke" : "closed";
}

const STATUSES = { broke: "broken", closed: "intended", healed: "ok", opened: "ok" } as const;

function connectionPaths(judged: readonly Judged[], { effects }: Changed): ChangedPath[] {
  const changes = judged.flatMap((each) => {
    const change = changeOf(each);
    return change ? [{ ...each, change }] : [];
  });
  // One policy can close a port to hundreds of workloads, which is one thing to read.
  const groups = groupBy(changes, ({ change, connection: { client, target, isNeeded } }) => {
    return `${change} ${target} ${isNeeded} ${Boolean(client)}`;
  });

  return [...groups.values()].flatMap((group): ChangedPath[] => {
    if (!group[0]) return [];
    const { connection, was, is, change } = group[0];
    const who = listOf(group.map((each) => each.connection.client || "Clients"));
    const works = is.state === "works";
    const verb = works
      ? "can now reach"
      : was.state === "works"
        ? "can no longer reach"
        : "cannot reach";
    const deciding = (works ? was : is).policies ?? [];
    const byPolicy = effects.find((effect) =>
      deciding.some((policy) => policy === effect.after || policy === effect.before),
    );
    const path: PathSummary = {
      class: connection.class,
      key: `connection ${connection.client} ${connection.target}`,
      description: `${who} ${verb} ${connection.target}`,
      service: connection.service,
      status: STATUSES[change],
      represents: group.length,
      request: connection.request,
      outcome: works ? "delivered" : is.state === "denied" ? "dropped" : "refused",
      reason: is.reason?.(),
    };
    return [{ change, path, at: byPolicy?.at ?? connection.at }];
  });
}

function tracedPaths(before: Snapshot, after: Snapshot): { paths: ChangedPath[]; lost: string[] } {
  const [old, current] = [reachability(before).checks, reachability(after).checks];
  const compared = comparePaths(before, old, current);
  const checks = new Map(current.map((check) => [check.key, check]));
  const paths = (Object.keys(compared) as PathChange[]).flatMap((change) => {
    return compared[change].map((check) => {
      const works = check.status === "ok";
      const description = `${check.description} ${works ? "now works" : "no longer works"}`;
      const path = { ...summariseCheck(check), description };
      return { change, path, at: works ? undefined : causeIn(check) };
    });
  });
  const lost = old.filter(
    ({ key, status }) => status === "ok" && checks.get(key)?.status === "unknown",
  );
  return { paths, lost: lost.map(({ description }) => description) };
}

/** The last step on the way that rests on the change. */
function causeIn({ trace }: Check): Located | undefined {
  const failing = trace.paths.filter(({ outcome }) => outcome !== "delivered");
  const steps = failing
    .flatMap(({ hops, reply }) => [...hops, ...reply])
    .flatMap((hop) => hop.steps);
  return steps
    .flatMap(({ evidence }) => evidence)
    .findLast(({ source }) => source.origin !== "captured");
}
