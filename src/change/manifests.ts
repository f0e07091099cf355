import type { Reading } from "../model/facts/fact.ts";
import type { Located } from "../model/facts/source.ts";
import type { JsonObject } from "../model/platform/operation.ts";
import { jsonFormat } from "../parse/kube/document-formats.ts";
import { isObjectFact } from "./objects/names.ts";
import { readDocument } from "./objects/patch.ts";
import type { Change } from "./types.ts";

/** Manifests that are applied together. Their sources' origin must be proposed. */
export function changesOfReadings(readings: readonly Reading[]): Change[] {
  const facts = readings
    .flatMap((reading) => reading.facts)
    .filter((fact) => isObjectFact(fact) || fact.kind === "config");
  const [first] = facts;
  return first ? [{ type: "apply", at: { source: first.source, line: first.line }, facts }] : [];
}

/** A manifest that is in no file, such as a fix's. */
export function changesOfManifest(manifest: JsonObject, at: Located): Change[] {
  const source = { ...at.source, kind: jsonFormat.id };
  const facts = readDocument(manifest, { source, line: at.line });
  const changes = changesOfReadings([{ source, facts }]);
  return changes.length > 0
    ? changes
    : [{ type: "unknown", at, why: "It holds no object that deadhop reads." }];
}
