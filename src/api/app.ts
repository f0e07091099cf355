import { Hono } from "hono";
import type { Context } from "../service/context.ts";
import { newId } from "../service/ids.ts";
import { errorFields } from "../service/log.ts";
import { PROBLEMS, Problem, problemOf } from "../service/problem.ts";
import { authorize } from "./auth.ts";
import type { ApiEnv, Http, Operation, Peer } from "./operation.ts";
import { allOperations } from "./routes/index.ts";
import type { Metrics } from "./routes/system.ts";

export interface AppOptions {
  readonly context: Context;
  /** Mounted at `/`, after the API. */
  readonly portal: Hono;
  peerOf(http: Http): Peer;
  /** Sees each request first, and throws a Problem at any that a server without a token refuses. */
  gate(http: Http): void | Promise<void>;
  readonly metrics?: Metrics;
}

export function createApp(options: AppOptions): Hono<ApiEnv> {
  const { context, metrics } = options;
  const app = new Hono<ApiEnv>({ strict: false });

  app.use(async (http, next) => {
    const startedAt = performance.now();
    prepare(http, options);
    await next();

    const { requestId, operation = "other", user } = http.var;
    const { status } = http.res;
    const milliseconds = Math.round(performance.now() - startedAt);
    metrics?.request(operation, status, milliseconds);
    // The path and query are left out, since they can hold names and searches.
    const fields = { requestId, method: http.req.method, operation, status, user, milliseconds };
    context.log("info", "request", { ...fields, id: loggableId(http) });
  });

  app.use(async (http, next) => {
    await options.gate(http);
    await next();
  });

  mount(app, allOperations(metrics));
  app.all("/v1/*", notFound);
  app.route("/", options.portal);

  app.notFound((http) => answerProblem(http, noSuchRoute(http)));
  app.onError((error, http) => answerProblem(http, explain(http, error)));
  return app;
}

function prepare(http: Http, { context, peerOf }: AppOptions): void {
  const given = http.req.header("X-Request-Id") ?? "";
  const requestId = /^[\w.-]{8,64}$/.test(given) ? given : newId("r");
  const peer = peerOf(http);
  const { protocol, host } = new URL(http.req.url);
  const baseUrl = context.settings.publicUrl ?? `${peer.secure ? "https:" : protocol}//${host}`;

  http.set("requestId", requestId);
  http.set("peer", peer);
  http.set("context", {
    ...context,
    baseUrl,
    log: (level, event, fields) => context.log(level, event, { requestId, ...fields }),
  });
  http.header("X-Request-Id", requestId);
  http.header("X-Content-Type-Options", "nosniff");
}

function loggableId(http: Http): string | undefined {
  return /^\/v1\/\w+\/([bct]_[0-9a-f]{20}|\d{1,12})(?:\/|$)/.exec(http.req.path)?.[1];
}

function mount(app: Hono<ApiEnv>, operations: readonly Operation[]): void {
  const methods = new Map<string, string[]>();

  for (const operation of operations) {
    const path = operation.path.replace(/\{(\w+)\}/g, ":$1");
    const method = operation.method.toUpperCase();
    methods.set(path, [...(methods.get(path) ?? []), method]);

    app.on(method, path, async (http) => {
      http.set("operation", operation.id);
      http.header("Cache-Control", "no-store");
      http.header("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'");
      return operation.run(http, await authorize(http, operation.scope));
    });
  }

  for (const [path, allowed] of methods) {
    app.all(path, (http) => {
      http.header("Allow", allowed.join(", "));
      throw new Problem("method-not-allowed", `Use ${allowed.join(" or ")} here.`);
    });
  }
}

function noSuchRoute(http: Http): Problem {
  const path = http.req.path.slice(0, 200);
  return new Problem("not-found", `There is no route ${path}. /openapi.yaml lists them.`);
}

function notFound(http: Http): never {
  throw noSuchRoute(http);
}

function explain(http: Http, error: Error): Problem {
  const { context, requestId } = http.var;
  const problem = problemOf(error);
  if (!problem || (problem !== error && problem.status >= 500)) {
    context.log("error", "request failed", errorFields(error));
  }

  const remedy = `Try again. If it lasts, give the server's operator this id: ${requestId}`;
  return problem ?? new Problem("internal", `The server hit a fault of its own. ${remedy}`);
}

function answerProblem(http: Http, problem: Problem): Response {
  const response = problemResponse(problem, http.var.requestId);
  return http.newResponse(response.body, response);
}

/** RFC 9457. */
export function problemResponse(problem: Problem, requestId?: string): Response {
  const { code, status, message: detail, extras } = problem;
  const headers = new Headers({ "Content-Type": "application/problem+json" });
  if (extras.retryAfter) headers.set("Retry-After", String(extras.retryAfter));
  if (status === 401) headers.set("WWW-Authenticate", 'Bearer realm="deadhop"');

  const type = `urn:deadhop:problem:${code}`;
  const document = { type, title: PROBLEMS[code][1], status, detail, code, ...extras, requestId };
  return new Response(`${JSON.stringify(document)}\n`, { status, headers });
}
