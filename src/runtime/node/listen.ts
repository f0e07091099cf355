import { once } from "node:events";
import { createServer, type RequestListener, type Server } from "node:http";
import { HOUR, MINUTE, SECOND } from "../../service/time.ts";

const REMEDIES = new Map([
  ["EADDRINUSE", "the port is in use. Choose another with --port or DEADHOP_PORT"],
  ["EACCES", "the port needs privileges. Choose one above 1023 with --port or DEADHOP_PORT"],
  ["EADDRNOTAVAIL", "this machine has no such address. Check --host or DEADHOP_HOST"],
  ["ENOTFOUND", "the name does not resolve. Check --host or DEADHOP_HOST"],
]);

export async function listen(
  listener: RequestListener,
  host: string,
  port: number,
): Promise<{ server: Server; url: string }> {
  // Gigabytes over a slow link take hours. The keep-alive outlasts that of the usual balancers.
  const server = createServer(
    { requestTimeout: 12 * HOUR, keepAliveTimeout: 75 * SECOND },
    listener,
  );
  server.setTimeout(10 * MINUTE);

  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    const code = error instanceof Error && "code" in error ? String(error.code) : "";
    throw new Error(`Cannot listen on ${host}:${port}: ${REMEDIES.get(code) ?? error}.`);
  }

  const bound = server.address();
  const boundPort = typeof bound === "object" ? bound?.port : port;
  return { server, url: `http://${host.includes(":") ? `[${host}]` : host}:${boundPort}` };
}

/** Takes no new connection, and resolves when the last request has been answered. */
export async function finishRequests(server: Server): Promise<void> {
  const closing = setInterval(() => server.closeIdleConnections(), 50).unref();
  await new Promise((resolve) => server.close(resolve));
  clearInterval(closing);
}
