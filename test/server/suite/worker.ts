import { expect, onTestFinished, test } from "vitest";
import { capture, faultOf } from "../support/captures.ts";
import { ADMIN_TOKEN, clientOf } from "../support/client.ts";
import { migrate, startWorker } from "../support/worker-server.ts";

export function workerTests(shared, build) {
  function deliver(queue, bundleId) {
    const message = { id: bundleId, timestamp: new Date(), attempts: 1, body: { bundleId } };
    return shared.server.worker.queue(queue, [message]);
  }

  /** As a consumer leaves a bundle when it is killed. */
  async function interrupted(attempts) {
    const { id } = await shared.api.upload(await capture());
    await shared.server.database
      .prepare("update bundles set status = 'running', attempts = ?, touched_at = ? where id = ?")
      .bind(attempts, Date.now(), id)
      .run();
    return id;
  }

  test("says what is wrong with its database, and without an admin token serves only health", async () => {
    const server = await startWorker(build, {}, { migrated: false });
    onTestFinished(() => server.stop());
    const get = (path) => clientOf(server.url).send("GET", path);
    expect((await get("/healthz")).body).toMatchObject({
      status: 503,
      detail: expect.stringContaining("migrations apply"),
    });

    await migrate(server.database);
    await server.database.exec("insert into d1_migrations (name) values ('9999_later.sql')");
    expect((await get("/healthz")).body.detail).toContain("newer release");

    await server.database.exec("delete from d1_migrations where name = '9999_later.sql'");
    expect((await get("/healthz")).status).toBe(200);
    for (const path of ["/", "/v1/rules", "/v1/bundles"]) {
      expect((await get(path)).body).toMatchObject({
        status: 503,
        detail: expect.stringContaining("DEADHOP_ADMIN_TOKEN"),
      });
    }
  });

  test("names a setting that is wrong", async () => {
    const server = await startWorker(build, {
      DEADHOP_ADMIN_TOKEN: ADMIN_TOKEN,
      DEADHOP_RETENTION_DAYS: "a month",
    });
    onTestFinished(() => server.stop());
    expect((await clientOf(server.url).send("GET", "/healthz")).body.detail).toMatch(
      /^DEADHOP_RETENTION_DAYS/,
    );
  });

  test("a job that is delivered three times at once counts once", async () => {
    const id = await interrupted(0);
    await Promise.all([1, 2, 3].map(() => deliver("deadhop-analyses", id)));

    const bundle = await shared.api.get(`/v1/bundles/${id}`);
    expect([bundle.status, faultOf(bundle).issue.occurrences]).toEqual(["done", 1]);
  });

  test.each([
    ["has killed its consumer three times", "deadhop-analyses", 3],
    ["reaches the dead-letter queue", "deadhop-analyses-dead", 1],
  ])("a bundle that %s fails with the way out, and can be retried", async (_, queue, attempts) => {
    const id = await interrupted(attempts);
    await deliver(queue, id);

    expect(await shared.api.get(`/v1/bundles/${id}`)).toMatchObject({
      status: "failed",
      error: { detail: expect.stringContaining("deadhop analyze") },
    });
    expect((await shared.api.ok("POST", `/v1/bundles/${id}/analysis`)).status).toBe("done");
  });

  test("the cron trigger resumes a bundle whose message was lost", async () => {
    const id = await interrupted(1);
    await shared.server.database
      .prepare("update bundles set touched_at = 0 where id = ?")
      .bind(id)
      .run();
    await shared.server.sweep();
    expect((await shared.api.get(`/v1/bundles/${id}?wait=60`)).status).toBe("done");
  });
}
