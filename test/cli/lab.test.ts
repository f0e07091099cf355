// Captures of the lab's kernel, each with the connections that were then measured.
import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { folderWith } from "./process.ts";

test.each([
  ["trials", "keepalived-removed"],
  ["trials", "service-address-conflict"],
  ["trials", "healthy-iptables"],
  ["trials", "aws-marks-before-services"],
  ["trials", "calico-policy-dns"],
])("the kernel agrees with the %s of %s", (what, name) => {
  const folder = folderWith();
  execFileSync("tar", ["-xzf", `test/fixtures/lab/${name}.tar.gz`, "-C", folder]);

  const cli = join(inject("build"), "cli.js");
  const findings = spawnSync("lab/score", ["findings", folder, "--cli", cli], { encoding: "utf8" });
  expect(findings.status, findings.stdout).toBe(0);

  const { stdout } = spawnSync("lab/score", [what, folder, "--cli", cli], { encoding: "utf8" });
  expect(stdout).toMatch(/^([1-9]\d+) probes: \1 right, 0 unknown, 0 wrong$/m);
});
