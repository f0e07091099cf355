import { expect, test } from "vitest";
import { fateOf } from "../../src/analysis/index.ts";
import { analyzeText } from "../support/analyze.ts";

/** A node that drops outside traffic for this many Services. */
function dropping(services, options = {}) {
  const rules = Array.from({ length: services }, (_, at) => {
    const comment = `-m comment --comment "shop/web-${at} has no local endpoints"`;
    return `-A KUBE-EXTERNAL-SERVICES -d 10.5.${at >> 7}.${(at & 127) + 1}/32 -p tcp ${comment} -m tcp --dport 80 -j DROP`;
  });
  return analyzeText(`root@elm:~# iptables-save | grep local\n${rules.join("\n")}\n`, options);
}

test("up to 250 faults of one rule are reported one by one", async () => {
  const { findings } = await dropping(250);
  expect(findings).toHaveLength(250);
  expect(findings.filter(({ represents }) => represents)).toEqual([]);
});

test("more are one finding, with a count, examples and a fingerprint that the count leaves alone", async () => {
  const { findings } = await dropping(251);
  expect(findings).toMatchObject([
    { rule: "local-policy-no-endpoint", represents: 251, nodes: ["elm"] },
  ]);
  expect(findings[0].title).toContain("251 cases");
  expect(findings[0].summary).toContain("service/shop/web-4 and 246 more");
  expect(findings[0].evidence.map(({ line }) => line)).toEqual([2, 3, 4, 5, 6, 7]);
  expect((await dropping(400)).findings[0].fingerprint).toBe(findings[0].fingerprint);
});

test("a mute by fingerprint holds among many faults, and the crowd counts the others", async () => {
  const { findings: few } = await dropping(3);
  const mutes = few.map(({ fingerprint }) => ({ fingerprint, reason: "known" }));
  const { findings } = await dropping(300, { mutes });

  const muted = findings.filter((finding) => finding.muted).map(({ fingerprint }) => fingerprint);
  expect(muted.sort()).toEqual(mutes.map(({ fingerprint }) => fingerprint).sort());
  expect(findings.filter((finding) => !finding.muted)).toMatchObject([{ represents: 297 }]);
});

test("a fault is not called gone because it has joined or left a crowd", async () => {
  const [few, many] = [await dropping(3), await dropping(300)];
  // As from a later capture that holds all that the rule needs.
  const checked = (report) => ({
    ...report,
    coverage: { ...report.coverage, rules: [{ rule: few.findings[0].rule, status: "checked" }] },
  });
  const fateIn = ({ findings: [finding] }, later) => {
    return fateOf({ ...finding, basis: [] }, checked(later)).fate;
  };

  expect(fateIn(few, many)).toBe("not-checked");
  expect(fateIn(many, few)).toBe("not-checked");
  expect(fateIn(many, many)).toBe("remaining");
  expect(fateIn(many, { ...few, findings: [] })).toBe("gone");
});
