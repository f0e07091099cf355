import fc from "fast-check";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { changesOfSteps } from "../../src/analysis/fixes/changes.ts";
import { changesOfKubectl, typedAt } from "../../src/change/index.ts";
import { splitWords } from "../../src/parse/command-line.ts";
import { printStep } from "../../src/rules/kit/fixes/print.ts";
import { REFUSED_NAME, run } from "../../src/rules/kit/shell.ts";

const SEEDED = { seed: 17, numRuns: 300 };
const name = fc.stringMatching(/^[a-z][a-z\d.-]{0,8}[a-z\d]$/);
const text = fc.string({ unit: fc.constantFrom(..."ab1 '\"\\$`;&|=-#{}:,é") });
const type = fc.constantFrom("deployment", "service", "pod");
const target = fc.record({ type, name, namespace: name });
const selected = fc.record({
  type,
  namespace: name,
  labels: fc.array(fc.tuple(name, name), { minLength: 1, maxLength: 2 }),
  node: name,
});
const assignments = fc.array(fc.tuple(name, fc.option(text)), { minLength: 1, maxLength: 3 });
const json = fc.dictionary(name, fc.oneof(text, fc.nat(), fc.constantFrom(null, "on", "1.0", "y")));
const operation = (kind, fields) => fc.record({ type: fc.constant(kind), target, ...fields });
const printed = (command) => printStep({ text: "", command }).command;
const plain = (value) => JSON.parse(JSON.stringify(value));

test("a kubectl command says just what its operation does", () => {
  const operations = fc.oneof(
    operation("delete", { target: fc.oneof(target, selected) }),
    operation("rollout-restart"),
    operation("scale", { replicas: fc.nat(99) }),
    operation("label", { labels: assignments }),
    operation("set-env", { container: name, variables: assignments }),
    operation("patch", { patchType: fc.constantFrom("strategic", "merge"), patch: json }),
    operation("patch", { patchType: fc.constant("json"), patch: fc.array(json) }),
  );
  const property = fc.property(operations, (given) => {
    const read = changesOfKubectl(printed(given), typedAt("", ""));
    expect(plain(read.map(({ at: _, ...action }) => action))).toEqual([plain(given)]);
  });
  fc.assert(property, SEEDED);
});

test("a shell gives a program the words of its operation", () => {
  const property = fc.property(fc.array(text), (words) => {
    expect(splitWords(printed(run`echo ${words}`))).toEqual(["echo", ...words]);
  });
  fc.assert(property, SEEDED);
});

test("a printed manifest holds its data", () => {
  const property = fc.property(json, (snippet) => {
    expect(load(printStep({ text: "", snippet }).snippet)).toEqual(plain(snippet));
  });
  fc.assert(property, SEEDED);
});

test("one command labels several objects, and programs run in turn", () => {
  const unlabel = (node) => ({
    type: "label",
    target: { type: "Node", name: node },
    labels: [["example.com/skip", null]],
  });
  expect(printed(["elm", "oak"].map(unlabel))).toBe("kubectl label node elm oak example.com/skip-");
  expect(printed([run`modprobe ip_vs`, { ...run`echo ip_vs`, into: "/etc/a b" }])).toBe(
    "modprobe ip_vs && echo ip_vs > '/etc/a b'",
  );
});

test("a name from the input never becomes an option", () => {
  expect(printed(run`ip link delete ${"-all"}`)).toContain(REFUSED_NAME);
  expect(printed({ type: "delete", target: { type: "Pod", name: "--all" } })).toContain(
    REFUSED_NAME,
  );
  expect(() => run`ufw --to=${"elm"}`).toThrow("between spaces");
});

test("a step is tried from its data, on its nodes", () => {
  const tried = (step) => changesOfSteps([{ text: "Do it.", ...step }], "fix");
  const command = run`sysctl -w net.ipv4.ip_forward=1`;
  expect(tried({ command, nodes: ["elm"] })).toMatchObject([
    { type: "node-command", node: "elm", command: [command] },
  ]);
  expect(tried({ command })).toMatchObject([{ type: "unknown" }]);
});
