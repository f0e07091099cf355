import { once } from "node:events";
import { startServer } from "../../runtime/node.ts";

export interface ServeOptions {
  readonly port?: string;
  readonly host?: string;
  readonly data?: string;
  readonly rules?: readonly string[];
}

/** Resolves once a signal has stopped the server. A second signal ends the process at once. */
export async function run({ port, host, data, rules }: ServeOptions): Promise<void> {
  if (port !== undefined && !(/^\d{1,5}$/.test(port) && Number(port) <= 65_535)) {
    throw new Error(`--port must be a number from 0 to 65535, not "${port}".`);
  }

  const { env } = process;
  const environment = {
    ...env,
    DEADHOP_PORT: port ?? env.DEADHOP_PORT,
    DEADHOP_HOST: host ?? env.DEADHOP_HOST,
    DEADHOP_DATA: data ?? env.DEADHOP_DATA,
  };
  const server = await startServer(environment, rules);

  const signalled = new AbortController();
  const signals = ["SIGTERM", "SIGINT"].map((name) => once(process, name, signalled));

  const access = server.open ? "No token exists, so it serves this machine alone.\n" : "";
  process.stderr.write(`deadhop is at ${server.url}, with its data in ${server.folder}\n${access}`);

  await Promise.any(signals);
  signalled.abort();
  await server.stop();
}
