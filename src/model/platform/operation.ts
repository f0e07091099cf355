import type { ObjectReference } from "../facts/kube.ts";

export type Json = string | number | boolean | null | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json | undefined;
}

/** Labels or variables. null removes one. */
export type Assignments = readonly (readonly [key: string, value: string | null])[];

/**
 * Objects of one kind: the one of that name, or those with these labels, on this node. `type` is
 * any of kubectl's names for the kind.
 */
export interface Target extends Omit<ObjectReference, "name"> {
  readonly name?: string;
  readonly labels?: readonly (readonly [key: string, value: string])[];
  readonly node?: string;
}

export type PatchType = "strategic" | "merge" | "json";

/** What one kubectl command does. */
export type ObjectOperation =
  | { type: "delete"; target: Target }
  | { type: "patch"; target: Target; patchType: PatchType; patch: Json }
  | { type: "label"; target: Target; labels: Assignments }
  | { type: "set-env"; target: Target; container?: string; variables: Assignments }
  | { type: "scale"; target: Target; replicas: number }
  | { type: "rollout-restart"; target: Target };

/** One program, run on a node. `into` is a file that takes its output. */
export interface NodeOperation {
  readonly type: "run";
  readonly argv: readonly string[];
  readonly into?: string;
}

/** A command as data: it is printed from this, and this is what is tried on the model. */
export type Operation = ObjectOperation | NodeOperation;

/** A list is a JSON patch. In the others, null removes a field. Custom resources take only "merge". */
export function patchOf(
  { type, name, namespace }: ObjectReference,
  patch: Json,
  patchType: PatchType = Array.isArray(patch) ? "json" : "strategic",
): Operation {
  return { type: "patch", target: { type, name, namespace }, patchType, patch };
}

export function rolloutRestart({ type, name, namespace }: ObjectReference): Operation {
  return { type: "rollout-restart", target: { type, name, namespace } };
}
