import { type Claim, isComplaint, type Message } from "../../model/facts/message.ts";
import { CONNECTION_ERRORS, type MessageId } from "../../model/facts/message-ids.ts";
import { cite } from "../../model/facts/source.ts";
import type { Snapshot } from "../../model/snapshot/snapshot.ts";
import { logFormat } from "../../parse/log/log-format.ts";
import { proseFormat } from "../../parse/log/prose-format.ts";
import { currentMessages } from "../../rules/kit/checks/messages.ts";
import type { Analysis, Doubt } from "./doubt.ts";
import { lineKey, unexplained } from "./trouble.ts";

const CLIENT_ERRORS: readonly MessageId[] = [...CONNECTION_ERRORS, "dns-timed-out"];

/** Every log holds a few failed connections, from a start or a rollout. */
const LEAST_REPEATS_IN_LOG = 3;

function complaintsIn(snapshot: Snapshot): Claim[] {
  return snapshot.facts("claim").filter(({ id }) => isComplaint(id));
}

export function statedSymptoms(analysis: Analysis): Doubt | undefined {
  const stated = unexplained(analysis, (snapshot) => {
    return complaintsIn(snapshot).map((claim) => ({ at: cite(claim, "as reported") }));
  });
  if (stated.length === 0) return undefined;

  const clause = "nothing that was found explains the reported symptom";
  return { kind: "symptom", clause, evidence: stated.map(({ at }) => at) };
}

export function clientErrors(analysis: Analysis): Doubt | undefined {
  const errors = unexplained(analysis, (snapshot) => {
    const messages = CLIENT_ERRORS.flatMap((id) => currentMessages(snapshot, id));
    // A line that is also a complaint is the stated symptom.
    const stated = new Set(complaintsIn(snapshot).map(lineKey));
    const others = messages.filter((message) => !stated.has(lineKey(message)));
    return others.filter(isTelling).map((message) => ({ at: cite(message) }));
  });
  if (errors.length === 0) return undefined;

  const clause = "a connection or a lookup fails, and nothing that was found explains it";
  return { kind: "client-error", clause, evidence: errors.map(({ at }) => at) };
}

/** Events are left out: a probe is refused whenever a pod starts. */
function isTelling({ source, count }: Message): boolean {
  if (source.kind === proseFormat.id) return true;
  return (
    source.kind === logFormat.id && (source.post !== undefined || count >= LEAST_REPEATS_IN_LOG)
  );
}
