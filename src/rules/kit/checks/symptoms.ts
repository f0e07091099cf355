import type { MessageId } from "../../../model/facts/message-ids.ts";
import { type Citation, cite } from "../../../model/facts/source.ts";
import { derived, type Snapshot } from "../../../model/snapshot/snapshot.ts";
import { citeIf, reported } from "../evidence.ts";
import { currentMessages } from "./messages.ts";

export function dnsFailures(snapshot: Snapshot): Citation[] {
  const timeout = citeIf(snapshot.messages("dns-timed-out")[0], "a lookup fails");
  return [...timeout, ...reported(snapshot, "dns-fails")];
}

/** What people and programs say when packets are being lost. */
export const lossSymptoms = derived((snapshot: Snapshot): readonly Citation[] => {
  const errors: MessageId[] = [
    "no-route-to-host",
    "connection-timed-out",
    "dns-timed-out",
    "ping-prohibited",
  ];
  return [
    ...reported(
      snapshot,
      "firewall-off-helps",
      "cross-node-fails",
      "no-outbound",
      "only-on-pod-node",
      "node-cannot-reach-node",
      "fails-on-pod-node",
      "service-fails",
      "dns-fails",
      "pod-traffic-lost",
    ),
    ...errors
      .flatMap((id) => currentMessages(snapshot, id).slice(0, 1))
      .map((at) => cite(at, "the symptom")),
  ];
});
