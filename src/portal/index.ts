import { Buffer } from "node:buffer";
import { type Context, Hono } from "hono";
import { ASSETS } from "./assets.js";
import { SECTIONS } from "./sections.ts";

/** Trusted Types leaves the page no way to turn a string into markup or script. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "form-action 'none'",
  "base-uri 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

function serve(http: Context, name: string): Response | Promise<Response> {
  const asset = ASSETS.get(name);
  if (!asset) return http.notFound();

  const tag = `"${asset.hash}"`;
  const headers = {
    ETag: tag,
    // The browser asks each time, so an upgrade shows at once.
    "Cache-Control": "no-cache",
    "Content-Security-Policy": POLICY,
    "Referrer-Policy": "same-origin",
  };
  if (http.req.header("If-None-Match")?.includes(tag)) return http.body(null, 304, headers);

  const bytes = Buffer.from(asset.base64, "base64");
  return http.body(bytes, 200, { ...headers, "Content-Type": asset.type });
}

/** The runtimes mount this at `/`, after the API. Every page is the same document. */
export function portalRoutes(): Hono {
  const pages = ["/", ...SECTIONS.map((section) => `/${section}/*`)];

  return new Hono()
    .get("/assets/:name", (http) => serve(http, http.req.param("name")))
    .on("GET", pages, (http) => serve(http, "index.html"));
}
