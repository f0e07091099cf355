import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CreateBucketCommand } from "@aws-sdk/client-s3";
import { S3_CREDENTIALS, testS3 } from "./node-server.ts";

async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** A real MinIO on loopback, with the test bucket, and with its calls home switched off. */
export async function startMinio(program: string, folder: string, port?: number) {
  port ??= await freePort();
  const child = spawn(program, ["server", join(folder, "data"), "--address", `127.0.0.1:${port}`], {
    stdio: "ignore",
    env: {
      HOME: folder,
      MINIO_ROOT_USER: S3_CREDENTIALS.accessKeyId,
      MINIO_ROOT_PASSWORD: S3_CREDENTIALS.secretAccessKey,
      MINIO_UPDATE: "off",
      MINIO_BROWSER: "off",
      MINIO_CALLHOME_ENABLE: "off",
    },
  });
  const exited = once(child, "close");
  const endpoint = `http://127.0.0.1:${port}`;

  const { client, bucket } = testS3(endpoint);
  const isReady = () =>
    client.send(new CreateBucketCommand({ Bucket: bucket })).then(
      () => true,
      (error) => error.name === "BucketAlreadyOwnedByYou",
    );
  while (!(await isReady())) {
    if (child.exitCode !== null) throw new Error(`MinIO ended with ${child.exitCode}`);
    await sleep(200);
  }

  return {
    port,
    endpoint,
    async stop() {
      child.kill("SIGKILL");
      await exited;
    },
  };
}
