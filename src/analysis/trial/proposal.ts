import {
  applyChanges,
  type Changed,
  changesOfReadings,
  isObjectFact,
  showsAll,
} from "../../change/index.ts";
import type { Reading } from "../../model/facts/fact.ts";
import type { Source } from "../../model/facts/source.ts";
import type { Snapshot } from "../../model/snapshot/snapshot.ts";
import { isCaptured } from "../../trace/devices.ts";
import { type Examination, examine } from "../examine.ts";
import { type LoadedInput, loadReadings } from "../load.ts";
import type { Mute } from "../mutes.ts";
import type { Quotations } from "../quotations.ts";
import type { Finding } from "../report.ts";
import { proposedFindings } from "./findings.ts";
import { type ChangedPaths, changedPaths } from "./paths.ts";

/** Manifests beside a capture, tried on it. */
export interface Proposal extends ChangedPaths {
  /** The input without them. */
  readonly captured: LoadedInput;
  readonly sources: ReadonlySet<Source>;
  readonly changed: Changed;
}

/** Undefined unless the capture shows enough to tell what is applied and what is not. */
export function proposalIn(loaded: LoadedInput): Proposal | undefined {
  const { main, intake } = loaded;
  if (!main.hosts.some(isCaptured) || !main.listing("services")) return undefined;
  const manifests = intake.readings.filter((reading) => isManifestFile(main, reading));
  if (manifests.length === 0) return undefined;

  const sources = new Set(manifests.map(({ source }) => source));
  for (const source of sources) source.origin = "proposed";
  const captured = loadReadings(
    intake,
    intake.readings.filter(({ source }) => !sources.has(source)),
  );
  const changed = applyChanges(captured.main, changesOfReadings(manifests));
  return { captured, sources, changed, ...changedPaths(captured.main, changed) };
}

/** One in a thread, on a node or behind a table of its object is taken to show what is there. */
function isManifestFile(main: Snapshot, { source, facts }: Reading): boolean {
  const isFile = source.post === undefined && source.host === undefined;
  if (!isFile || !source.unchecked?.some(({ why }) => why === "manifest")) return false;
  return facts.filter(isObjectFact).every((object) => {
    const merged = main.facts(object.kind).filter(({ name }) => name === object.name);
    return (
      object.isManifest &&
      showsAll(object) &&
      merged.every(({ manifest }) => manifest?.source !== source)
    );
  });
}

/** What the manifests would cause, in words that do not pass for the cluster's present state. */
export function findingsOfProposal(
  { changed }: Proposal,
  captured: Examination,
  options: { muted: ReadonlySet<string>; mutes: readonly Mute[]; quotations: Quotations },
): Finding[] {
  if (changed.snapshot === captured.snapshot) return [];
  const after = examine(changed.snapshot, captured.rules, options.muted);
  return proposedFindings(captured, after, changed, options).map((finding) => ({
    ...finding,
    title: `Proposed: ${finding.title}`,
    summary: `This is not so yet, and would follow from applying ${finding.cause?.path ?? "the manifests"}. ${finding.summary} Make the fix in the manifests, before they are applied.`,
    fix: withoutCommands(finding.fix),
  }));
}

/** They would act on objects and addresses that are not there yet. */
function withoutCommands({ steps, alternatives }: Finding["fix"]): Finding["fix"] {
  const inWords = (way: typeof steps) =>
    way.map(({ text, snippet, disruptive }) => ({ text, snippet, disruptive }));
  return {
    steps: inWords(steps),
    alternatives: alternatives?.map((way) => ({ steps: inWords(way.steps) })),
  };
}
