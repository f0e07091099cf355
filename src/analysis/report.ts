import type { z } from "zod";
import type { ReadonlyJson } from "../base/json.ts";
import type { Citation } from "../model/facts/source.ts";
import type { Topic } from "../model/facts/topic.ts";
import type { Trace } from "../trace/types.ts";
import type * as schema from "./report-schema.ts";

// The fields and their meanings stand in report-schema.ts.

type Of<Schema> = ReadonlyJson<z.infer<Schema>>;

export interface Report extends Of<typeof schema.report> {}
export interface Answer extends Of<typeof schema.answer> {}
export interface Finding extends Of<typeof schema.finding> {}
export interface Evidence extends Of<typeof schema.quotation> {}
export interface PathSummary extends Of<typeof schema.path> {}
export interface Trial extends Of<typeof schema.trial> {}
export interface Comparison extends Of<typeof schema.comparison> {}
export interface ClusterMap extends Of<typeof schema.clusterMap> {}

export type MapPlace = ClusterMap["places"][number];
export type MapConnection = ClusterMap["connections"][number];

/** What a comparison needs of each side. */
export type StateReport = Pick<
  Report,
  "findings" | "leads" | "latent" | "reachability" | "coverage" | "states" | "damage"
>;

/** Trouble that no finding explains, or something that could not be checked. */
export type Reason = NonNullable<Report["reasons"]>[number];
export type Lead = Report["leads"][number];
export type LatentCause = Report["latent"][number];
export type ReachabilitySummary = Report["reachability"];
export type Coverage = Report["coverage"];
export type RuleCoverage = Coverage["rules"][number];
export type Captured<Of extends Topic> = Record<keyof Coverage["cluster"], readonly Of[]>;
export type StateSummary = Report["states"][number];
export type SourceSummary = Report["sources"][number];
export type QuotedTrace = Trace<Evidence>;

/** What became of an earlier finding. relieved: the symptom is gone, and will return. */
export type Fate = "remaining" | "gone" | "relieved" | "not-checked";

export interface Change<Proof = Evidence>
  extends Omit<Comparison["changes"][number], "before" | "after"> {
  readonly before?: Proof;
  readonly after?: Proof;
}

export type CitedChange = Change<Citation>;

/** As it is reported: a rule's operations and manifests have become text. */
export type Fix = Finding["fix"];
export type FixStep = Fix["steps"][number];
