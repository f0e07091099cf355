import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { expect, test } from "vitest";

const PURE = [
  "base",
  "net",
  "model",
  "parse",
  "intake",
  "trace",
  "change",
  "rules",
  "analysis",
  "report",
];
const ORDER = [
  ...PURE,
  "collect",
  "store",
  "service",
  "api",
  "portal",
  "runtime",
  "index.ts",
  "testing",
  "rules.ts",
  "cli",
  "action",
];
const PORTABLE_MODULES = [
  "node:buffer",
  "node:crypto",
  "node:stream",
  "node:stream/consumers",
  "node:zlib",
];

const imports = readdirSync("src", { recursive: true, encoding: "utf8" })
  .filter((file) => /\.tsx?$/.test(file))
  .flatMap((file) => {
    const text = readFileSync(join("src", file), "utf8");
    const specifiers = [...text.matchAll(/(?:from |import\()"([^"\s]+)"/g)].map(
      (match) => match[1],
    );
    return specifiers.map((specifier) => ({ file, specifier }));
  });

const layerOf = (path) => path.split("/")[0];

test("a folder imports only from those above it", () => {
  const local = imports.filter(({ specifier }) => specifier.startsWith("."));
  const upward = local.filter(({ file, specifier }) => {
    const target = normalize(join(dirname(file), specifier));
    return ORDER.indexOf(layerOf(target)) > ORDER.indexOf(layerOf(file));
  });
  expect(local.length).toBeGreaterThan(0);
  expect(upward).toEqual([]);
});

test("the rule set is passed in: only what starts a program names the built-in one", () => {
  const importers = imports.filter(({ file, specifier }) => {
    return normalize(join(dirname(file), specifier)) === "rules/index.ts";
  });
  const layers = new Set(importers.map(({ file }) => layerOf(file)));
  expect(layers).toEqual(new Set(["cli", "index.ts", "runtime"]));
});

test("the analysis uses only those of Node's modules that Workers have too", () => {
  const unportable = imports.filter(({ file, specifier }) => {
    const isPure = PURE.includes(layerOf(file)) && !file.endsWith(".node.ts");
    return isPure && specifier.startsWith("node:") && !PORTABLE_MODULES.includes(specifier);
  });
  expect(unportable).toEqual([]);
});

test("a rule imports only the kit's index and its own folder", () => {
  const ofRules = imports.filter(({ file }) => /^rules\/(?!kit\/)[^/]+\//.test(file));
  const strays = ofRules.filter(({ file, specifier }) => {
    const target = normalize(join(dirname(file), specifier));
    const ownFolder = `${file.split("/").slice(0, 3).join("/")}/`;
    const isAllowed = target === "rules/kit/index.ts" || target.startsWith(ownFolder);
    return !specifier.startsWith(".") || !isAllowed;
  });
  expect(ofRules.length).toBeGreaterThan(0);
  expect(strays).toEqual([]);
});

test("the kit imports no rule, and exports nothing of how facts are stored", () => {
  const ofKit = imports.filter(({ file }) => file.startsWith("rules/kit/"));
  const strays = ofKit.filter(({ file, specifier }) => {
    const target = normalize(join(dirname(file), specifier));
    const isStorage = /programmed\/entries|routing\/tables/.test(target);
    return /^rules\/(?!kit\/)/.test(target) || (file === "rules/kit/index.ts" && isStorage);
  });
  expect(ofKit.length).toBeGreaterThan(0);
  expect(strays).toEqual([]);
});

test("the tracer's engine, routing and wire reach a dataplane only through its hooks", () => {
  const shared = imports.filter(({ file }) => /^trace\/(engine|routing|wire)\//.test(file));
  expect(shared.length).toBeGreaterThan(0);
  expect(shared.filter(({ specifier }) => specifier.includes("/dataplane/"))).toEqual([]);
});
