import { isDefined, unique } from "../../base/collections.ts";
import type { Snapshot } from "../../model/snapshot/snapshot.ts";
import { formatIp } from "../../net/ip.ts";
import { formatIpPort } from "../../net/port.ts";
import type { Hop, Path, Step, Trace, TraceRequest } from "../types.ts";
import { type Ending, exchange } from "./exchange.ts";
import { type Bounds, type Branch, type Exploration, explore } from "./explore.ts";
import { type Flow, hasPorts } from "./packet.ts";
import { placeName } from "./place.ts";
import { type Conditions, Run } from "./run.ts";

/** A request whose names have been looked up. A node's own source address is chosen on the way. */
export interface Probe extends Conditions {
  readonly flow: Flow;
}

export function exploreProbe(
  snapshot: Snapshot,
  probe: Probe,
  bounds: Bounds,
): Exploration<Ending> {
  const pass = (script: readonly number[]): { run: Run; result: Ending } => {
    const run = new Run(snapshot, probe, { flow: probe.flow, role: "request", mark: 0 }, script);
    return { run, result: exchange(run) };
  };
  const summary = (ending: Ending): string => {
    const { backend, source } = ending.outcome === "delivered" ? acceptance(ending) : {};
    return `${ending.outcome} ${backend} ${source}`;
  };
  return explore({ pass, summary, fails: ({ outcome }) => outcome !== "delivered" }, bounds);
}

function acceptance({ accepted }: Ending): Pick<Path, "backend" | "source" | "acceptedBy"> {
  if (!accepted) return {};
  const { protocol, from, to } = accepted.flow;
  return {
    backend: hasPorts(protocol) ? formatIpPort(to) : formatIp(to.ip),
    source: formatIp(from.ip),
    acceptedBy: placeName(accepted.by),
  };
}

export function toTrace(request: TraceRequest, { branches, sampled }: Exploration<Ending>): Trace {
  const paths = branches.map(toPath);
  const delivered = paths.filter((path) => path.outcome === "delivered");

  const assumptions = unique(branches.flatMap(({ run }) => run.assumptions));
  if (sampled) assumptions.push(`The branches beyond the first ${paths.length} end as those do.`);

  return {
    request,
    ...overall(branches),
    backends: unique(delivered.map((path) => path.backend).filter(isDefined)).sort(),
    sources: unique(delivered.map((path) => path.source).filter(isDefined)).sort(),
    sticky: branches.some(({ run }) => run.sticky),
    paths,
    assumptions,
  };
}

export function overall(
  branches: readonly Branch<Ending>[],
): Pick<Trace, "outcome" | "outcomes" | "reason"> {
  const unknown = branches.find((branch) => branch.unknown)?.unknown;
  if (unknown) return { outcome: "unknown", reason: unknown.reason };

  const outcomes = unique(branches.map(({ result }) => result.outcome)).sort();
  const [only = "unknown"] = outcomes;
  return outcomes.length > 1 ? { outcome: "mixed", outcomes } : { outcome: only };
}

export function toPath({ run, result, unknown, doomed }: Branch<Ending>): Path {
  const { outcome, halt } = result;
  const deciding =
    (doomed ? undefined : unknown?.step) ?? halt?.step ?? run.hops.at(-1)?.steps.at(-1);
  const route = {
    mtu: run.mtu,
    hops: markDeciding(run.hops, deciding),
    reply: markDeciding(run.reply, deciding),
  };
  if (!unknown) {
    return {
      outcome,
      reason: reasonFor(result),
      stop: halt?.stop,
      ...acceptance(result),
      ...route,
    };
  }

  const wentOn = !run.gaps.some((gap) => gap.step === halt?.step);
  const otherwise = wentOn ? { outcome, reason: reasonFor(result), stop: halt?.stop } : undefined;
  if (doomed) {
    const reason = `${reasonFor(result)} It fails in any case, but how is not certain: ${unknown.reason}`;
    return { outcome: "unknown", reason, stop: halt?.stop, otherwise, ...route };
  }
  return { outcome: "unknown", reason: unknown.reason, stop: unknown.stop, otherwise, ...route };
}

function reasonFor(ending: Ending): string {
  const { halt, errorLost } = ending;
  if (!halt) {
    const { backend, source, acceptedBy } = acceptance(ending);
    return `${acceptedBy} accepts it on ${backend}, from ${source}, and its reply gets back.`;
  }

  const { at, onReply, inTunnel } = halt.stop;
  const what = `${inTunnel ? "The tunnel's packet that carries the" : "The"} ${onReply ? "reply" : "request"}`;
  const lost = errorLost ? " The error that says so never reaches the client." : "";
  return `${what} stops at ${at}. ${halt.failure.text}${lost}`;
}

function markDeciding(hops: readonly Hop[], deciding: Step | undefined): Hop[] {
  return hops.map((hop) => {
    if (!deciding || !hop.steps.includes(deciding)) return hop;
    const { kind, text, evidence } = deciding;
    const marked = { kind, text, evidence, deciding: true };
    return { ...hop, steps: hop.steps.map((step) => (step === deciding ? marked : step)) };
  });
}
