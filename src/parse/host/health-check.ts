// What kube-proxy answers on a Service's healthCheckNodePort, on one line or several.
//
//   { "service": { "namespace": "shop", "name": "web" }, "localEndpoints": 0 }

import { detach, type Format, type LineParser, type ParseContext } from "../format.ts";

const FIELD = /"(namespace|name|localEndpoints)": ?"?([\w.-]{1,253})/g;
const RESPONSE_HEAD = /^(?:HTTP\/[\d.]+ \d{3}|(?:Content|X)-[\w-]{1,60}: |Date: )/;
const BODY = /^\s{0,16}[{}"]/;
const ASKED_HOST = /^(?:http:\/\/)?([\w.-]{1,253}):3\d{4}\b/;
const OWN_HOST = /^(?:localhost|127\.0\.0\.1|0\.0\.0\.0)$/;

function openHealthCheck({ source, emit }: ParseContext): LineParser {
  // The answer is about the node that was asked, wherever curl ran.
  const asked = source.command?.flatMap((word) => ASKED_HOST.exec(word)?.[1] ?? [])[0];
  if (asked && !OWN_HOST.test(asked)) {
    source.host = detach(asked);
    source.machine = `${source.path}#${source.host}`;
  }

  const fields = new Map<string, string>();
  return {
    line(text, line) {
      for (const [, key = "", value = ""] of text.matchAll(FIELD)) {
        fields.set(key, value);
        if (key !== "localEndpoints" || value !== "0" || !fields.has("name")) continue;
        const name = detach(`${fields.get("namespace") ?? "default"}/${fields.get("name")}`);
        const at = { source, line };
        emit({ kind: "message", id: "no-local-endpoints", ...at, name, count: 1, latest: [at] });
      }
    },
    end() {},
  };
}

export const healthCheck: Format = {
  id: "health-check",
  printedBy: ([program, ...rest]) =>
    program === "curl" && rest.some((word) => ASKED_HOST.test(word)),
  starts(line, following) {
    const opens = RESPONSE_HEAD.test(line) || line.trimStart().startsWith("{");
    return opens && [line, ...following].some((text) => text.includes('"localEndpoints"'));
  },
  continues: (line) => RESPONSE_HEAD.test(line) || BODY.test(line),
  open: openHealthCheck,
};
