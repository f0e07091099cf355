import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, onTestFinished, test } from "vitest";
import { LATEST_MIGRATION } from "../../src/store/migrations.ts";
import { folderWith } from "../cli/process.ts";
import { capture, faultOf } from "./support/captures.ts";
import { clientOf } from "./support/client.ts";
import { startNode } from "./support/node-server.ts";
import { STORED_FIXTURES, STORED_SETTINGS } from "./support/stored.ts";

const cli = join(inject("build"), "cli.js");
const fixtures = readdirSync(STORED_FIXTURES);

test("the latest migration has a fixture (npx tsx scripts/stored-fixture.ts)", () => {
  expect(fixtures).toContain(`${LATEST_MIGRATION.tag}.tar.gz`);
});

test.each(fixtures)("the data in %s opens whole, and its issues go on", async (fixture) => {
  const folder = folderWith();
  execFileSync("tar", ["-xzf", join(STORED_FIXTURES, fixture), "-C", folder]);
  const { token, answers, original, issue } = JSON.parse(
    readFileSync(join(folder, "expected.json"), "utf8"),
  );

  const server = await startNode(cli, { ...STORED_SETTINGS, DEADHOP_DATA: folder });
  onTestFinished(() => server.stop());
  const api = clientOf(server.url, token);

  for (const [path, answer] of Object.entries(answers)) {
    expect(await api.get(path), path).toMatchObject(answer);
  }
  expect((await api.send("GET", original.path)).bytes.toString("base64")).toBe(original.base64);

  const next = await api.upload(await capture(), { customer: "acme", cluster: "prod" });
  expect(faultOf(next).issue).toMatchObject({ id: issue.id, occurrences: issue.occurrences + 1 });
});
