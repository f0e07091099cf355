import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";

/** A request whose body the test writes piece by piece, with headers that fetch will not send. */
export function openRequest(url: string, method = "POST", headers = {}) {
  const outgoing = request(url, { method, headers, agent: false });
  outgoing.on("error", () => {});

  const answer = once(outgoing, "response").then(
    async ([response]) => ({
      status: response.statusCode,
      headers: response.headers,
      body: JSON.parse(await text(response)),
    }),
    (error) => ({ error }),
  );

  return {
    answer,
    write: (bytes) => new Promise((resolve) => outgoing.write(bytes, resolve)),
    end(bytes?) {
      outgoing.end(bytes);
      return answer;
    },
    hangUp: () => outgoing.destroy(),
  };
}
