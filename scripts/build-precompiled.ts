import { spawnSync } from "node:child_process";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { build, type Plugin } from "esbuild";

const root = resolve(import.meta.dirname, "..");

/** Every analysis loads these. The other libraries serve one format each, and load on demand. */
const BUNDLED = ["@noble/hashes", "@streamparser/json", "commander", "js-yaml", "picocolors"];

/** commander loads it, and much of Node's networking with it, for a feature that is not used here. */
const lazyChildProcess: Plugin = {
  name: "lazy-child-process",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:child_process$/ }, ({ path }) => ({ path, namespace: "lazy" }));
    onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => ({
      contents: `module.exports = new Proxy({}, { get: (_, name) => process.getBuiltinModule("${path}")[name] });`,
    }));
  },
};

/** Writes what src/cli/main.ts runs: the command line as one function of `require`, and its bytecode. */
export async function buildPrecompiled(outdir: string): Promise<void> {
  const { dependencies } = JSON.parse(await readFile(join(root, "package.json"), "utf8"));
  const licences = await Promise.all(BUNDLED.map(licenceOf));
  const outfile = join(outdir, "precompiled.js");

  await build({
    absWorkingDir: root,
    entryPoints: ["src/cli/run.ts"],
    outfile,
    bundle: true,
    format: "cjs",
    platform: "node",
    target: "node20",
    external: [
      ...Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
      // These commands never run from this bundle.
      ...["serve", "token", "upload", "collect"].map((name) => `./commands/${name}.ts`),
    ],
    minifyWhitespace: true,
    plugins: [lazyChildProcess],
    minifySyntax: true,
    // Without templates, esbuild escapes all text but that of patterns and comments.
    supported: { "dynamic-import": false, "template-literal": false },
    banner: { js: "(function (require) {" },
    footer: { js: `})\n${licences.join("\n")}` },
    logLevel: "warning",
  });

  await writeFile(outfile, inAscii(await readFile(outfile, "utf8")));

  // The examples hold both a bundle and prose. Whatever comes of analysing them, the bytecode is valid.
  const command = ["analyze", join(root, "examples"), "--no-config"];
  const saver = join(root, "scripts/save-bytecode.cjs");
  spawnSync(process.execPath, [saver, outdir, ...command], {
    stdio: ["ignore", "ignore", "inherit"],
  });
}

/** One other character would make Node decode the whole file, and hold it in twice the memory. */
function inAscii(source: string): string {
  return source.replace(/[\u0080-\uffff]/g, (character) => {
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}

async function licenceOf(name: string): Promise<string> {
  const folder = join(root, "node_modules", name);
  const file = (await readdir(folder)).find((each) => /^licen[cs]e/i.test(each));
  if (!file) throw new Error(`${name} has no licence file to ship with its code.`);
  return `/* ${name}\n\n${await readFile(join(folder, file), "utf8")}*/`;
}
