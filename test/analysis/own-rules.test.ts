import { expect, test } from "vitest";
import { analyze, renderSarif, why } from "../../src/index.ts";
import { builtInRules } from "../../src/rules/index.ts";
import { checkLinks } from "../../src/rules/kit/links.ts";
import { cite, ruleTable } from "../../src/rules.ts";

const text = "root@n1:~# sysctl net.ipv4.ip_forward\nnet.ipv4.ip_forward = 1\n";

function ruleWith(changes = {}, faultChanges = {}) {
  return {
    id: "own",
    title: "Our own",
    page: { meaning: "It means this.", established: "So.", wrongWhen: "Then.", fix: "Thus." },
    anchor: null,
    needs: [],
    check: ({ snapshot, report }) =>
      report({
        anchor: null,
        severity: "error",
        confidence: "confirmed",
        title: "It forwards",
        summary: "It does.",
        nodes: [],
        subjects: [],
        evidence: [cite(snapshot.hosts[0].sysctl("net.ipv4.ip_forward"))],
        fix: { steps: [{ text: "Stop it." }] },
        ...faultChanges,
      }),
    ...changes,
  };
}

const reportingTwice = ruleWith({
  check: (context) => {
    for (const anchor of ["a", "b"]) ruleWith({}, { anchor }).check(context);
  },
});

const throwing = () => {
  throw new Error("oops");
};

test("the library runs the rules that it is given, for that call alone", async () => {
  const rules = [ruleWith()];
  const report = await analyze({ text }, { rules });

  expect(report.findings).toMatchObject([{ rule: "own", evidence: [{ line: 2 }] }]);
  expect(renderSarif(report, { rules })).toContain("It means this.");
  expect((await analyze({ text })).findings).toEqual([]);
  await expect(analyze({ text }, { rules: [...rules, ...rules] })).rejects.toThrow("already");
});

test.each([
  ["throws", ruleWith({ check: throwing }), "oops"],
  ["is async", ruleWith({ check: async () => throwing() }), "must not be async"],
  ["invents a severity", ruleWith({}, { severity: "high" }), "severity"],
  ["has no evidence", ruleWith({}, { evidence: [] }), "evidence"],
  ["has no anchor", ruleWith({}, { anchor: undefined }), "anchor"],
])("a rule that %s is skipped, with the reason", async (_, rule, reason) => {
  const { findings, notices, coverage } = await analyze({ text }, { rules: [rule] });

  expect(findings).toEqual([]);
  expect(notices).toMatchObject([{ message: expect.stringContaining(reason) }]);
  expect(coverage.rules.find((each) => each.rule === "own").status).toBe("not-checked");
});

test("an undeclared variant gives a notice, and keeps the finding", async () => {
  const rules = [ruleWith({ variants: ["one"] }, { variant: "two" })];
  const { findings, notices } = await analyze({ text }, { rules });

  expect(findings).toMatchObject([{ signature: "v1:own:two" }]);
  expect(notices).toMatchObject([{ message: expect.stringContaining('"two"') }]);
});

test.each([
  [{ causes: ["ip-forward-off"] }, {}, ["own", 0], ["ip-forward-off", 1]],
  [{ causedBy: ["ip-forward-off"] }, {}, ["ip-forward-off", 0], ["own", 1]],
  [{ causes: ["ip-forward-off"] }, { isCauseOf: () => false }, ["ip-forward-off", 0], ["own", 0]],
  [
    { causedBy: ["ip-forward-off"] },
    { isEffectOf: () => false },
    ["ip-forward-off", 0],
    ["own", 0],
  ],
])("a rule links to a built-in one by %o, narrowed by %o", async (link, narrowing, ...expected) => {
  const off = `Pods cannot reach pods on other nodes.\n\n${text.replace("= 1", "= 0")}`;
  const { findings } = await analyze({ text: off }, { rules: [ruleWith(link, narrowing)] });
  expect(findings.map(({ rule, causedBy }) => [rule, causedBy.length])).toEqual(expected);
});

test("a link must name another rule", async () => {
  expect(() => checkLinks(builtInRules)).not.toThrow();
  for (const link of [{ causes: ["ip-forward-of"] }, { causedBy: ["own"] }]) {
    await expect(analyze({ text }, { rules: [ruleWith(link)] })).rejects.toThrow("no other rule");
  }
});

test("a cannotTell that throws leaves its rule not checked", async () => {
  const rules = [ruleWith({ check() {}, cannotTell: throwing })];
  const { coverage } = await analyze({ text }, { rules });
  expect(coverage.rules.find((each) => each.rule === "own").reason).toContain("oops");
});

test.each([
  ["stays quiet where it must fire", ruleWith({ check() {} }), "fires", {}],
  ["fires where it must stay quiet", ruleWith(), "quiet", {}],
  ["throws where it must stay quiet", ruleWith({ check: throwing }), "quiet", {}],
  ["has another variant", ruleWith(), "fires", { variant: "other" }],
  ["lacks a cause", ruleWith(), "fires", { causedBy: ["ip-forward-off"] }],
  ["reports twice", reportingTwice, "fires", {}],
  ["lacks a word", ruleWith(), "fires", { mentions: ["backwards"] }],
])("the table fails a rule that %s", async (_, rule, list, stated) => {
  const runs = [];
  const table = { fires: [], quiet: [], [list]: [{ name: "row", input: text, ...stated }] };
  ruleTable((_name, run) => runs.push(run), rule, table);

  await expect(runs[0]()).rejects.toMatchObject({ name: "AssertionError" });
});

test("a fix that cannot be tried keeps its finding, and gets a notice", async () => {
  const fix = { steps: [{ text: "Stop it.", effect: [{ type: "apply" }] }] };
  const { findings, notices } = await analyze({ text }, { rules: [ruleWith({}, { fix })] });
  expect([findings[0].rule, findings[0].fix.tried]).toEqual(["own", undefined]);
  expect(notices[0].message).toContain("The fix of own could not be tried");

  const request = { from: "deploy:shop/web", to: "nowhere:80" };
  const answer = await why(["examples/shop.yaml", { text }], request, {
    rules: [ruleWith({}, { fix })],
  });
  expect(answer.assumptions.join()).toContain("The fix of own could not be tried");
});
