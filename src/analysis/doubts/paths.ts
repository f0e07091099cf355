import { uniqueBy } from "../../base/collections.ts";
import { count, listOf } from "../../base/words.ts";
import { cite } from "../../model/facts/source.ts";
import { breaksOf } from "../../rules/kit/checks/paths.ts";
import type { Fault } from "../../rules/kit/rule.ts";
import type { Check } from "../../trace/types.ts";
import type { Analysis, Doubt } from "./doubt.ts";
import { lineKey } from "./trouble.ts";

/**
 * Rules claim broken paths broadly, such as all that touch a node. That does no harm beside a
 * fault, but a muted finding would take another fault's paths out of sight with it.
 */
export function brokenPaths({ main }: Analysis): Doubt | undefined {
  const broken = main.reachability.checks.filter(({ status }) => status === "broken");
  const faults = main.faults.map(({ fault }) => fault);
  const quoted = new Set(faults.flatMap(({ evidence }) => evidence).map(lineKey));
  const open = broken.filter((check) => {
    const fault = main.explanations.get(check)?.fault;
    return !fault || !isShownToFollow(check, fault, quoted);
  });
  if (open.length === 0) return undefined;

  const deciding = breaksOf(open).flatMap(({ evidence, stop }) =>
    evidence.map((at) => cite(at, `a path ends here, on ${stop.at}`)),
  );
  const paths = listOf(
    open.map(({ description }) => description),
    1,
  );
  return {
    kind: "paths-broken",
    clause: `no finding is shown to account for ${count(open.length, "broken path")}: from ${paths}`,
    evidence: uniqueBy(deciding, lineKey),
  };
}

/** Each branch ends at a quoted line, or for want of a backend of the finding's own Service. */
function isShownToFollow(check: Check, fault: Fault, quoted: ReadonlySet<string>): boolean {
  const isOwnService = fault.subjects.includes(`service/${check.service}`);
  return breaksOf([check]).every(({ stop, evidence }) => {
    if (isOwnService && stop.cause === "no-backend") return true;
    return evidence.some((at) => quoted.has(lineKey(at)));
  });
}
