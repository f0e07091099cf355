import { buffer } from "node:stream/consumers";
import { expect, test, vi } from "vitest";
import { LOCAL_USER } from "../../src/service/access/access.ts";
import { requeue, runAnalysis } from "../../src/service/bundles/analysing.ts";
import { getBundle, getReport } from "../../src/service/bundles/bundles.ts";
import { deleteBundle } from "../../src/service/bundles/curation.ts";
import { removeFile } from "../../src/service/bundles/editing.ts";
import {
  compareBundles,
  inspect,
  listSources,
  packOf,
  readSource,
} from "../../src/service/bundles/inspection.ts";
import { openOriginal } from "../../src/service/bundles/original.ts";
import { addFiles } from "../../src/service/bundles/uploads.ts";
import { problemOf } from "../../src/service/problem.ts";
import { expireOriginals } from "../../src/service/upkeep/expiry.ts";
import { collectGarbage } from "../../src/service/upkeep/garbage.ts";
import { ipAddr } from "../support/samples.ts";
import { RULE } from "./support/captures.ts";
import { setUp } from "./support/service.ts";

// One action is interrupted by another at each of its steps in turn, so no test depends on timing.

const SERVICES = "cluster/services.yaml";
const PROBE = { from: "node:worker1", to: "10.0.0.1:6443" };

function fileOf(name, address) {
  return { name, bytes: [Buffer.from(ipAddr({ eth0: [`${address}/24`] }))] };
}

/** A faulty capture that is due to expire, and a later upload that is not. */
async function twoUploads() {
  const { context, accept } = setUp();
  const id = await accept();
  const files = [fileOf("kept.txt", "10.0.0.3"), fileOf("spare.txt", "10.0.0.4")];
  await addFiles(context, LOCAL_USER, id, { files });
  await runAnalysis(context, id);
  context.store.db.run("update uploads set created_at = 0 where position = 0");
  return { context, bundle: await getBundle(context.store, id) };
}

const writers = {
  async expiry(context, { id }) {
    await expireOriginals(context, id);
    await collectGarbage(context);
  },
  async "a file's removal"(context, { id }) {
    await removeFile(context, id, "spare.txt");
    await runAnalysis(context, id);
  },
  async "a new pack"(context, { id }) {
    await addFiles(context, LOCAL_USER, id, { files: [fileOf("late.txt", "10.0.0.5")] });
    await runAnalysis(context, id);
    await packOf(context, id);
    await collectGarbage(context);
  },
};

const readers = {
  async sources(context, bundle) {
    const { path } = (await listSources(context, bundle)).find((it) => it.path.endsWith(SERVICES));
    return readSource(context, bundle, { path, from: 1, count: 5 });
  },
  async trace(context, bundle) {
    const { paths } = await inspect(context, bundle, "trace", { request: PROBE });
    return paths;
  },
  async comparison(context, bundle) {
    const { findings } = await compareBundles(context, bundle, bundle);
    return findings.remaining.filter(({ rule }) => rule === RULE).map((it) => it.fingerprint);
  },
  async analysis(context, { id }) {
    await requeue(context.store, id);
    const outcome = await runAnalysis(context, id);
    const { findings } = await getReport(context.store, await getBundle(context.store, id));
    return { hasFailed: outcome === "retry", hasFault: findings.some(({ rule }) => rule === RULE) };
  },
};

/** Runs `other` before the action, or before its `step`th read of a blob or write of rows. */
async function interrupted(context, step, action, other) {
  let steps = 0;
  async function beforeStep() {
    if (steps++ === step) await other();
  }

  const { get } = context.blobs;
  const { atomic } = context.store;
  vi.spyOn(context.blobs, "get").mockImplementation(async function* (...range) {
    await beforeStep();
    yield* get(...range);
  });
  vi.spyOn(context.store, "atomic").mockImplementation(async (statements) => {
    await beforeStep();
    await atomic(statements);
  });

  await beforeStep();
  const result = await action().catch((error) => problemOf(error)?.code ?? Promise.reject(error));
  vi.mocked(context.blobs.get).mockRestore();
  vi.mocked(context.store.atomic).mockRestore();
  return { result, wasInterrupted: steps > step };
}

async function* everyInterruption(action, other, prepare?) {
  for (let step = 0; ; step++) {
    const { context, bundle } = await twoUploads();
    await prepare?.(context, bundle.id);
    const { result, wasInterrupted } = await interrupted(
      context,
      step,
      () => action(context, bundle),
      () => other(context, bundle),
    );
    if (!wasInterrupted) return expect(step).toBeGreaterThan(1);
    yield { context, bundle, result };
  }
}

const pairs = Object.keys(readers).flatMap((read) => Object.keys(writers).map((by) => [read, by]));

test.each(pairs)("%s: the answer is the same during %s", async (read, by) => {
  const alone = await twoUploads();
  const expected = await readers[read](alone.context, alone.bundle);
  expect(Object.keys(expected)).not.toEqual([]);

  for await (const { result } of everyInterruption(readers[read], writers[by])) {
    expect(result).toEqual(expected);
  }
});

test.each(["sources", "trace"])("%s: a bundle deleted meanwhile is gone", async (read) => {
  const erase = (context, { id }) => deleteBundle(context, LOCAL_USER, id);
  for await (const { result } of everyInterruption(readers[read], erase)) {
    expect(result).toBe("not-found");
  }
});

test("an original that expires as it is opened has expired", async () => {
  const download = async (context, bundle) => buffer((await openOriginal(context, bundle)).bytes);
  for await (const { result } of everyInterruption(download, writers.expiry)) {
    expect(result).toBe("expired");
  }
});

test.each([
  ["expiry", "a file's removal"],
  ["a file's removal", "expiry"],
])("%s during which %s happens loses nothing", async (first, second) => {
  const runs = everyInterruption(writers[first], writers[second], packOf);
  for await (const { context, bundle, result } of runs) {
    expect([undefined, "expired"]).toContain(result);
    expect(await readers.analysis(context, bundle)).toEqual({ hasFailed: false, hasFault: true });
    expect((await readers.sources(context, bundle)).lines).toHaveLength(5);
  }
});
