import { Hono } from "hono";

/** The runtimes mount this at `/`, after the API. */
export function portalRoutes(): Hono {
  return new Hono().get("/", (http) =>
    http.text(
      "deadhop is running. POST a bundle to /v1/bundles. /openapi.yaml describes the API.\n",
    ),
  );
}
