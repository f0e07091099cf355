// usage: tsx scripts/build-action.ts [--check] [FOLDER]
// A runner installs nothing, so the Action is one committed file. --check fails if it is stale.
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { build } from "esbuild";

const { values, positionals } = parseArgs({
  options: { check: { type: "boolean" } },
  allowPositionals: true,
});
const root = resolve(import.meta.dirname, "..");
const outfile = resolve(positionals[0] ?? join(root, "action"), "index.mjs");

const { outputFiles } = await build({
  absWorkingDir: root,
  entryPoints: ["src/action/main.ts"],
  outfile,
  write: false,
  bundle: true,
  minify: true,
  keepNames: true,
  lineLimit: 200,
  format: "esm",
  platform: "node",
  target: "node20",
  // Some of the bundled libraries are CommonJS, and require Node's own modules.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
  logLevel: "warning",
});
const bundle = outputFiles.map(({ text }) => text).join("");

if (!values.check) {
  await mkdir(dirname(outfile), { recursive: true });
  await writeFile(outfile, bundle);
} else if (bundle !== (await readFile(outfile, "utf8").catch(() => ""))) {
  console.error(`${outfile} does not match the source. Run: npm run build:action`);
  process.exitCode = 1;
}
