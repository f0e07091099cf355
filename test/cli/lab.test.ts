// Captures of the lab's kernel, each with the connections that were then measured.
import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { folderWith } from "./process.ts";

test.each([
  "keepalived-removed",
  "service-address-conflict",
  "healthy-iptables",
  "aws-marks-before-services",
  "calico-policy-dns",
])("the kernel agrees with the trials of %s", (name) => {
  const folder = folderWith();
  execFileSync("tar", ["-xzf", `test/fixtures/lab/${name}.tar.gz`, "-C", folder]);

  const cli = join(inject("build"), "cli.js");
  const findings = spawnSync("lab/score", ["findings", folder, "--cli", cli], { encoding: "utf8" });
  expect(findings.status, findings.stdout).toBe(0);

  const { stdout } = spawnSync("lab/score", ["trials", folder, "--cli", cli], { encoding: "utf8" });
  expect(stdout).toMatch(/^([1-9]\d+) probes: \1 right, 0 unknown, 0 wrong$/m);
});
