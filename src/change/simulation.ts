import type { Located } from "../model/facts/source.ts";
import type { Reach, Unmodelled } from "../model/facts/unmodelled.ts";
import { derive } from "../model/snapshot/derive.ts";
import type { Edit } from "../model/snapshot/edits.ts";
import type { Snapshot } from "../model/snapshot/snapshot.ts";
import { simulatedAt } from "./sources.ts";
import type { Changed, Effect, Remark } from "./types.ts";

/** A cluster while changes are being made to it. */
export class Simulation implements Changed {
  snapshot: Snapshot;
  readonly effects: Effect[] = [];
  readonly notModelled: Remark[] = [];
  readonly stale: Unmodelled[] = [];
  readonly refused: Remark[] = [];
  readonly unchanged: Remark[] = [];
  readonly assumptions: string[] = [];

  constructor(base: Snapshot) {
    this.snapshot = base;
  }

  /** Each call makes a Snapshot, whose indexes are built anew, so pass many edits at once. */
  edit(edits: readonly Edit[]): void {
    if (edits.length > 0) this.snapshot = derive(this.snapshot, edits);
  }

  /** Edits objects and settings, and records that it did. */
  record(effects: readonly Effect[]): void {
    const edits = effects.flatMap(({ before, after }): Edit[] => {
      const host = before?.kind === "config" ? this.snapshot.hostOf(before)?.name : undefined;
      const removal: Edit[] = before ? [{ action: "remove", fact: before, host }] : [];
      return after ? [...removal, { action: "put", fact: after, host }] : removal;
    });
    this.edit(edits);
    for (const effect of effects) this.effects.push(effect);
  }

  /** Give `reach` if the part alters the nodes' state. */
  cannotModel(at: Located, text: string, reach?: Reach): void {
    if (reach) this.stale.push({ kind: "unmodelled", ...simulatedAt(at), text, ...reach });
    if (!this.notModelled.some((known) => known.text === text && known.at.source === at.source))
      this.notModelled.push({ at, text });
  }

  refuse(at: Located, text: string): void {
    if (!this.refused.some((known) => known.text === text && known.at === at))
      this.refused.push({ at, text });
  }

  changesNothing(at: Located, text: string): void {
    this.unchanged.push({ at, text });
  }

  assume(text: string): void {
    if (!this.assumptions.includes(text)) this.assumptions.push(text);
  }
}
