import type { Action } from "../../change/index.ts";
import type { Citation } from "../../model/facts/source.ts";
import type { Topic } from "../../model/facts/topic.ts";
import type { Step } from "../../model/platform/change.ts";
import type { Connection } from "../../model/policy/index.ts";
import type { Host, Snapshot } from "../../model/snapshot/snapshot.ts";
import type { Check, Reachability, Trace } from "../../trace/types.ts";
import type { Working } from "./checks/working.ts";
import type { Strength } from "./strength.ts";

export const SEVERITIES = ["critical", "error", "warning", "info"] as const;
export type Severity = (typeof SEVERITIES)[number];

/** confirmed: seen in captured state. likely: follows from configuration, or one stated inference. */
export type Confidence = "confirmed" | "likely";

/** Metadata, from which the rule's page is made, and one pure function. */
export interface Rule {
  readonly id: string;
  /** The fault in a few words. */
  readonly title: string;
  /** Markdown paragraphs. */
  readonly page: {
    readonly meaning: string;
    readonly established: string;
    readonly wrongWhen: string;
    readonly fix: string;
  };
  /** What findings merge on, in words: "the captured address", or null if it is cluster-wide. */
  readonly anchor: string | null;
  /** What must be captured before silence means "checked". The rule runs without it too. */
  readonly needs: readonly Topic[];
  /** Every `variant` that its faults can have. */
  readonly variants?: readonly string[];
  /** The rules whose faults can be effects of this one's. A fault narrows it with `isCauseOf`. */
  readonly causes?: readonly string[];
  /** The same link, declared from the other end. A fault narrows it with `isEffectOf`. */
  readonly causedBy?: readonly string[];
  /** For what `needs` cannot say: the reason why silence proves nothing here, if there is one. */
  cannotTell?(snapshot: Snapshot): string | undefined;
  /** False only when it is known that this cluster cannot have the fault. It then does not run. */
  applies?(snapshot: Snapshot): boolean;
  /** For a rule that reads `unexplained`. "late" runs after the usual rules, "last" after those. */
  readonly runs?: "late" | "last";
  check(context: RuleContext): void;
}

export interface RuleContext {
  readonly snapshot: Snapshot;
  /** The paths that the cluster depends on, already traced. */
  readonly reachability: Reachability;
  /** The broken ones that no rule of an earlier round explains (see `runs`). */
  readonly unexplained: readonly Check[];
  /** Faults on one anchor become one, with the severity, title and fix of the gravest. */
  report(fault: Fault): void;
  /**
   * For a fault that is fixed on the node that has it: one finding a node, or one for many nodes.
   * `part` tells apart two things to fix on one node.
   */
  reportByNode<T extends Sighting>(
    sightings: readonly T[],
    faultOf: NodeFaultOf<T>,
    part?: string,
  ): void;
  /** The input cannot settle it, and something points this way. */
  suspect(suspicion: Suspicion): void;
  /** Nothing is broken now, but the cause is still configured, so the fault will return. */
  latent(anchor: string | null, why: string, evidence: readonly Citation[]): void;
}

/** A sign of a fault, on a host if the input tells which. */
export interface Sighting {
  readonly host?: Host;
}

/** A fault that `reportByNode` anchors. */
export type NodeFault = Omit<Fault, "anchor">;
export type NodeFaultOf<T> = (first: T, all: readonly T[]) => NodeFault;

export interface Fault {
  /**
   * What one would change to fix it (see anchors.ts), or null if that is one cluster-wide setting.
   * With the rule's id it makes the fingerprint.
   */
  readonly anchor: string | null;
  /** The kind of cause, without names or addresses. With the rule's id it makes the signature. */
  readonly variant?: string;
  readonly severity: Severity;
  readonly confidence: Confidence;
  readonly title: string;
  /** The mechanism, in this cluster's own names and addresses. Plain text. */
  readonly summary: string;
  readonly nodes: readonly string[];
  readonly subjects: readonly string[];
  /** How many faults it stands for, when there are too many to report one by one. */
  readonly represents?: number;
  /** The strongest first: a report keeps only the first dozen. */
  readonly evidence: readonly Citation[];
  readonly fix: Fix;
  /** The trace that proves it. By default, that of the first path that it explains. */
  readonly trace?: Trace;
  /** Connections that a policy denies and that are wanted: to allow them heals, and opens nothing. */
  readonly wanted?: readonly Connection[];
  /** It has nothing of its own to fix: once a cause is found, it is `info` and points to that. */
  readonly endsWithCause?: boolean;
  /** Which faults of the rules in `causes` are its effects. By default, all. */
  isCauseOf?(effect: Fault, rule: string): boolean;
  /** Which faults of the rules in `causedBy` are its causes. By default, all. */
  isEffectOf?(cause: Fault, rule: string): boolean;
  /**
   * Whether this accounts for a broken path. Of several faults that do, the path goes to the one
   * that a report puts first. One that nothing explains is `path-broken`.
   */
  explains?(check: Check): boolean;
}

export interface Fix {
  /** All of them, in this order. */
  readonly steps: readonly FixStep[];
  /** Other ways to the same end. Each is done in place of `steps`. */
  readonly alternatives?: readonly Alternative[];
  /** A command that shows it worked, and what to look for. */
  readonly verify?: Command & { readonly expect: string };
  /** Set by the analysis, never by a rule. */
  readonly tried?: Tried;
}

export interface Alternative {
  readonly steps: readonly FixStep[];
}

/** Build a node's operation with `run`, and a command in text with `sh`. */
export interface FixStep extends Step {
  /**
   * What follows from a restart, or from an edit by hand. It is tried in place of the command, and is
   * empty if the step changes nothing in force.
   */
  readonly effect?: readonly Action[];
}

/** What a fix's steps did to the model. heals: its finding is gone, and no path is worse. */
export interface Tried {
  readonly result: "heals" | "partly" | "not-modelled";
  readonly healed: number;
  readonly broke: number;
  readonly opened: number;
}

export interface Command {
  /** A node's name, or a place in words: "each worker", "a machine with kubectl". */
  readonly on: string;
  readonly command: string;
}

export interface Suspicion {
  readonly strength: Strength;
  readonly why: string;
  readonly collect: readonly Command[];
  readonly evidence?: readonly Citation[];
  /** It is dropped if the input shows one of these to work. */
  readonly ruledOutBy?: readonly Working[];
}
