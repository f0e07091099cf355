import {
  ask,
  type ChangeRequest,
  compare,
  compareStates,
  diagnose,
  type LoadedInput,
  load,
  type Mute,
  mapCluster,
  traceCapture,
  tryChanges,
} from "../../analysis/index.ts";
import type {
  Answer,
  ClusterMap,
  Comparison,
  QuotedTrace,
  Report,
  Trial,
} from "../../analysis/report.ts";
import { memoryInput, readInputs } from "../../intake/index.ts";
import type { Input, Limits, Spool } from "../../intake/input.ts";
import type { Rule } from "../../rules/kit/rule.ts";
import type { BlobStore } from "../../store/blobs.ts";
import type { PackLocation } from "../../store/schema.ts";
import type { TraceRequest } from "../../trace/types.ts";
import type { TrialRequest } from "../requests.ts";
import { packInputs, writePack } from "./pack.ts";
import { originalInputs, type StoredInput } from "./stored-input.ts";

/** The work that costs time and memory. Both ways it is plain data, so it can run in a thread. */
export interface Tasks {
  analyse: { given: { mutes: readonly Mute[] }; result: Report };
  trace: { given: { request: TraceRequest; state?: number }; result: QuotedTrace };
  question: {
    given: { request: TraceRequest; state?: number; mutes: readonly Mute[] };
    result: Answer;
  };
  trial: { given: { request: TrialRequest; mutes: readonly Mute[] }; result: Trial };
  compare: { given: { after: StoredInput; mutes: readonly Mute[] }; result: Comparison };
  compareStates: {
    given: { before: number; after: number; mutes: readonly Mute[] };
    result: Comparison;
  };
  map: { given: { state?: number; mutes: readonly Mute[] }; result: ClusterMap };
  /** Throws what an analysis would, if the input holds nothing to analyse. */
  check: { given: null; result: null };
  pack: { given: { key: string }; result: PackLocation };
}

export type TaskName = keyof Tasks;

export type Engine = <Name extends TaskName>(
  name: Name,
  storedInput: StoredInput,
  given: Tasks[Name]["given"],
) => Promise<Tasks[Name]["result"]>;

export interface TemporarySpool {
  readonly spool: Spool;
  close(): Promise<void>;
}

export interface Loaded {
  readonly capture: LoadedInput;
  /** Removes what was spooled, after which the capture cannot quote. */
  close(): Promise<void>;
}

export interface EngineOptions {
  readonly blobs: BlobStore;
  readonly limits: Limits;
  readonly rules: readonly Rule[];
  readonly openSpool: () => TemporarySpool;
  /** Keeps captures between tasks, and closes those that it lets go. */
  readonly remember?: (version: string, load: () => Promise<Loaded>) => Promise<Loaded>;
}

export function createEngine({ blobs, limits, rules, openSpool, remember }: EngineOptions): Engine {
  async function inputsOf({ pack, originals }: StoredInput): Promise<Input[]> {
    const packed = pack ? await packInputs(blobs, pack) : [];
    return [...packed, ...originals.flatMap((original) => originalInputs(blobs, original))];
  }

  // Each upload was held to its limit as it came, and redacted sources are no longer compressed.
  const storedLimits = { ...limits, uploadBytes: Number.POSITIVE_INFINITY };

  async function loadStoredInput(storedInput: StoredInput): Promise<Loaded> {
    const { spool, close } = openSpool();
    const { symptom, capturedAt, pack } = storedInput;
    const options = { limits: storedLimits, symptom, capturedAt, spool, knownDamage: pack?.damage };
    try {
      return { capture: await load(await inputsOf(storedInput), options), close };
    } catch (error) {
      await close();
      throw error;
    }
  }

  async function using<T>(
    storedInput: StoredInput,
    use: (capture: LoadedInput) => Promise<T>,
  ): Promise<T> {
    if (remember) {
      const { capture } = await remember(storedInput.version, () => loadStoredInput(storedInput));
      return use(capture);
    }
    const { capture, close } = await loadStoredInput(storedInput);
    return use(capture).finally(close);
  }

  async function spooling<T>(use: (spool: Spool) => Promise<T>): Promise<T> {
    const { spool, close } = openSpool();
    return use(spool).finally(close);
  }

  const tasks: {
    [Name in TaskName]: (
      storedInput: StoredInput,
      given: Tasks[Name]["given"],
    ) => Promise<Tasks[Name]["result"]>;
  } = {
    analyse: (storedInput, { mutes }) =>
      using(storedInput, (capture) => diagnose(capture, { rules, mutes })),

    trace: (storedInput, { request, state }) =>
      using(storedInput, async (capture) => {
        const [trace] = await traceCapture(capture, [request], state);
        if (!trace) throw new Error("The request gave no trace.");
        return trace;
      }),

    question: (storedInput, { request, state, mutes }) =>
      using(storedInput, (capture) => ask(capture, request, { rules, mutes, state })),

    trial: (storedInput, { request, mutes }) =>
      using(storedInput, (capture) => {
        const options = { rules, mutes, limits, state: request.state };
        return tryChanges(capture, changeRequestsOf(request), options);
      }),

    compare: (storedInput, { after, mutes }) =>
      using(storedInput, (earlier) =>
        using(after, (later) => compare(earlier, later, { rules, mutes })),
      ),

    compareStates: (storedInput, { mutes, ...states }) =>
      using(storedInput, (capture) => compareStates(capture, states, { rules, mutes })),

    map: (storedInput, { state, mutes }) =>
      using(storedInput, (capture) => mapCluster(capture, { rules, mutes, state })),

    check: (storedInput) =>
      spooling(async (spool) => {
        const options = { limits: storedLimits, spool, untilUsable: true };
        await readInputs(await inputsOf(storedInput), options);
        return null;
      }),

    pack: (storedInput, { key }) =>
      spooling(async (spool) => {
        const options = { limits: storedLimits, spool, knownDamage: storedInput.pack?.damage };
        const written = await writePack(blobs, key, await inputsOf(storedInput), options);
        return { ...written, uploads: storedInput.uploads };
      }),
  };

  return (name, storedInput, given) => tasks[name](storedInput, given);
}

function changeRequestsOf(request: TrialRequest): ChangeRequest[] {
  const { apply = [], delete: deleted = [], run = [], fix = [] } = request;
  const manifests = apply.map((text, index) => memoryInput(`apply-${index + 1}.yaml`, text));
  return [
    ...deleted.map((name) => ({ delete: name })),
    ...(manifests.length > 0 ? [{ apply: manifests }] : []),
    ...run.map((command) => ({ run: command })),
    ...fix.map((fingerprint) => ({ fix: fingerprint })),
  ];
}
