import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { DEFAULT_LIMITS } from "../../../src/intake/index.ts";
import { builtInRules as rules } from "../../../src/rules/index.ts";
import { temporarySpool } from "../../../src/runtime/files.ts";
import { readSettings } from "../../../src/runtime/settings.ts";
import { LOCAL_USER } from "../../../src/service/access/access.ts";
import { getBundle } from "../../../src/service/bundles/bundles.ts";
import { createEngine } from "../../../src/service/bundles/engine.ts";
import { acceptUpload } from "../../../src/service/bundles/uploads.ts";
import { viewBundle } from "../../../src/service/bundles/views.ts";
import { jsonLog } from "../../../src/service/log.ts";
import { diskBlobs } from "../../../src/store/disk-blobs.ts";
import { openSqlite } from "../../../src/store/sqlite.ts";
import { folderWith } from "../../cli/process.ts";
import { capture } from "./captures.ts";

/** The service on a data folder, without HTTP or a queue, and with an engine that a test can replace. */
export function serviceOn(folder, { env = {}, mostStarts = 5 } = {}) {
  const store = openSqlite(join(folder, "deadhop.db"));
  onTestFinished(() => store.close());

  const logged = [];
  const blobs = diskBlobs(join(folder, "blobs"));
  const real = createEngine({ blobs, limits: DEFAULT_LIMITS, rules, openSpool: temporarySpool });
  const context = {
    store,
    blobs,
    engine: vi.fn(real),
    jobs: { send: async () => {} },
    settings: readSettings(env, DEFAULT_LIMITS, rules),
    rules,
    platform: { mostStarts, wayOut: "" },
    log: jsonLog("info", (line) => logged.push(line)),
    baseUrl: "",
  };
  return { context, logged, real };
}

/** An empty service, with ways to fill it and to look at it. */
export function setUp(env = {}) {
  const { context, logged, real } = serviceOn(folderWith(), { env });
  const { store } = context;

  return {
    context,
    logged,
    real,
    view: async (id) => viewBundle(context, LOCAL_USER, await getBundle(store, id)),

    async accept(cluster = "one") {
      const files = [{ name: "upload", bytes: [await capture()] }];
      return (await acceptUpload(context, LOCAL_USER, { files, details: () => ({ cluster }) }))
        .bundle.id;
    },

    /** Has the next analysis's report pass through `edit`. */
    editNext(edit) {
      context.engine.mockImplementationOnce(async (...task) => edit(await real(...task)));
    },
  };
}
