// The yardstick for an upload: a route that only makes the body durable. Argument: a folder.
import { randomUUID } from "node:crypto";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { serve } from "@hono/node-server";
import { Hono } from "hono";

const folder = process.argv[2] ?? ".";

const app = new Hono().post("/v1/bundles", async (http) => {
  const id = randomUUID();
  const file = await open(join(folder, id), "wx");
  await file.writeFile(new Uint8Array(await http.req.arrayBuffer()));

  // The file's name lies in its folder, which must be synced too.
  const parent = await open(folder, "r");
  await Promise.all([file, parent].map((each) => each.sync().finally(() => each.close())));
  return http.json({ id }, 201);
});

serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0 }, ({ port }) => process.send?.(port));
