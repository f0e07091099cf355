import { standIn } from "../cli/process.ts";

export const BOT = "github-actions[bot]";

/** As much of GitHub's API as the Action uses, with its paging and its limit on a comment. */
export async function gitHub({ comments = [], readOnly = false, viewer = BOT } = {}) {
  const stored = [];
  const add = (login, body) => {
    const id = stored.length + 1;
    stored.push({
      id,
      body,
      user: { login },
      html_url: `http://github.test/c/${id}`,
      created_at: "2026-03-01T10:00:00Z",
    });
    return stored.at(-1);
  };
  for (const [login, body] of comments) add(login, body);

  function list(url) {
    const size = Math.min(Number(url.searchParams.get("per_page") ?? 30), 100);
    const page = Number(url.searchParams.get("page") ?? 1);
    const next = `<${url.origin}${url.pathname}?per_page=${size}&page=${page + 1}>; rel="next"`;

    const headers = page * size < stored.length ? { link: next } : {};
    return { headers, json: stored.slice((page - 1) * size, page * size) };
  }

  function write(method, url, { body }) {
    if (readOnly)
      return { status: 403, json: { message: "Resource not accessible by integration" } };
    if (body.length > 65_536) return { status: 422, json: { message: "Body is too long" } };
    if (method === "POST") return { status: 201, json: add(viewer, body) };

    return { json: Object.assign(stored[Number(url.pathname.split("/").at(-1)) - 1], { body }) };
  }

  const { url, requests } = await standIn(({ method, url, headers, body }) => {
    if (headers.authorization !== "token test-token") return { status: 401, json: {} };
    if (url.pathname === "/graphql") return { json: { data: { viewer: { login: viewer } } } };

    const route =
      method === "PATCH"
        ? /^\/repos\/acme\/shop\/issues\/comments\/\d+$/
        : /^\/repos\/acme\/shop\/issues\/7\/comments$/;
    if (!route.test(url.pathname)) return { status: 404, json: {} };
    return method === "GET" ? list(url) : write(method, url, JSON.parse(body));
  });

  const writes = () =>
    requests
      .filter(({ method, url }) => method !== "GET" && url.pathname !== "/graphql")
      .map(({ method }) => method);
  return { url, requests, comments: stored, add, writes };
}
