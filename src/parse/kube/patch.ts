import { scalar } from "../document/tree.ts";
import { parseNested } from "../document/yaml.ts";
import type { Format } from "../format.ts";
import { onlyKind, parseQuery } from "./kubectl.ts";
import { readObject } from "./objects.ts";
import { Reader } from "./reader.ts";

const ACCEPTED = /^service\b.{1,260} patched\b/;
const SETS_KNOWN_FIELD = /^\{.{0,200}"(?:externalIPs|(?:ex|in)ternalTrafficPolicy)"/;

/** `kubectl patch service`: once the server accepts a patch, the Service has its fields. */
export const patchFormat: Format = {
  id: "kubectl-patch",
  printedBy: (command) => patchIn(command) !== undefined,
  starts: () => false,
  continues: (line) => ACCEPTED.test(line.trimStart()),
  open(context) {
    const reader = new Reader(context);
    const patch = patchIn(context.source.command);
    return {
      line(text, number) {
        if (!ACCEPTED.test(text.trimStart()) || text.includes("dry run")) return;
        const fields = parseNested(scalar("", number, patch), context);
        if (!fields) return;
        fields.cutEverywhere();
        readObject("Service", fields, reader);
      },
      end: () => reader.end(),
    };
  },
};

function patchIn(command: readonly string[] | undefined): string | undefined {
  const query = parseQuery(command);
  if (query?.verb !== "patch" || onlyKind(query) !== "Service") return undefined;
  const patch = query.options.get("--patch");
  return patch && SETS_KNOWN_FIELD.test(patch) ? patch : undefined;
}
