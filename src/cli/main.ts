#!/usr/bin/env node

import { tuneV8 } from "./v8-tuning.ts";

// Compiling the pipeline takes longer than analysing a paste. So the commands that analyse run from
// a second bundle of run.ts, whose bytecode the build has saved: see scripts/build-precompiled.ts.

const PRECOMPILED_COMMANDS = ["analyze", "trace", "diff"];

if (PRECOMPILED_COMMANDS.includes(process.argv[2] ?? "")) runPrecompiled();
else void import("./run.ts");

/** V8 ignores bytecode from another version or other flags, and compiles the source as usual. */
function runPrecompiled(): void {
  // An `import` would also load all that these modules otherwise load lazily.
  const { existsSync, readFileSync } = process.getBuiltinModule("node:fs");
  const { createRequire } = process.getBuiltinModule("node:module");
  const { Script } = process.getBuiltinModule("node:vm");

  const filename = `${import.meta.dirname}/precompiled.js`;
  const bytecode = `${import.meta.dirname}/precompiled.bin`;
  const script = new Script(readFileSync(filename, "latin1"), {
    filename,
    cachedData: existsSync(bytecode) ? readFileSync(bytecode) : undefined,
  });
  tuneV8();
  // All output is written by then, and Node would go on to free the heap piece by piece.
  process.once("beforeExit", () => process.exit());
  script.runInThisContext()(createRequire(filename));
}
