import type { Balancer } from "../model/facts/balancer.ts";
import type { Component } from "../model/facts/config.ts";
import type { Fact } from "../model/facts/fact.ts";
import type { Socket } from "../model/facts/host.ts";
import type { ObjectReference } from "../model/facts/kube.ts";
import type { Located } from "../model/facts/source.ts";
import type { Unmodelled } from "../model/facts/unmodelled.ts";
import type { NodeOperation, ObjectOperation } from "../model/platform/operation.ts";
import type { Snapshot } from "../model/snapshot/snapshot.ts";
import type { Ip } from "../net/ip.ts";

/** One thing that someone could do to a cluster. */
export type Action =
  /** What manifests were read into. */
  | { type: "apply"; facts: readonly Fact[] }
  | ObjectOperation
  /** `key` is as in `Config.settings`, and no values unset it. The component restarts with it. */
  | { type: "set"; component: Component; key: string; values: readonly string[] }
  /** Without `nodes`, everywhere. */
  | { type: "restart"; component: Component; nodes?: readonly string[] }
  /** `card` is the interface that the plugin is told to use from then on. */
  | { type: "restart-plugin"; plugin: string; nodes?: readonly string[]; card?: string }
  /** The nodes are drained, and their pods come back. */
  | { type: "recreate-pods"; nodes?: readonly string[] }
  /** All of kube-proxy's work leaves the kernel, as at a reboot, and it starts again. */
  | { type: "clear-proxy"; nodes?: readonly string[] }
  /** The apiservers' balancers close these sessions, and will close any to a dead server. */
  | { type: "close-sessions"; sockets: readonly Socket[]; balancers: readonly Balancer[] }
  | {
      type: "withdraw-addresses";
      services: readonly Omit<ObjectReference, "type">[];
      ips: readonly Ip[];
    }
  /** A line of shell, or programs of which each runs if the one before it succeeds. */
  | { type: "node-command"; node: string; command: string | readonly NodeOperation[] }
  /** Something that was asked for, and whose effect is not known. */
  | { type: "unknown"; why: string };

/** `at` is where it was asked for, in a source whose origin is proposed. */
export type Change = Action & { readonly at: Located };
export type ChangeOf<Type extends Action["type"]> = Extract<Change, { type: Type }>;

/** A sentence about one part of a change. */
export interface Remark {
  readonly at: Located;
  readonly text: string;
}

/** A fact that a change made, replaced or removed. */
export interface Effect {
  /** The line of the change that it follows from. */
  readonly at: Located;
  readonly before?: Fact;
  readonly after?: Fact;
}

export interface Changed {
  readonly snapshot: Snapshot;
  /** On objects and settings, in order. The kernel's state is left out. */
  readonly effects: readonly Effect[];
  /** The parts whose effect is not known. */
  readonly notModelled: readonly Remark[];
  /** Those of them that alter the nodes, for a trace to heed. They are not in `snapshot`. */
  readonly stale: readonly Unmodelled[];
  /** The parts that the apiserver or a node would turn down, which are not made. */
  readonly refused: readonly Remark[];
  /** The parts that are known to leave the cluster as it is. */
  readonly unchanged: readonly Remark[];
  readonly assumptions: readonly string[];
}

/** The change itself is malformed. The message names the cause and what to do. */
export class ChangeError extends Error {
  override readonly name = "ChangeError";
}
