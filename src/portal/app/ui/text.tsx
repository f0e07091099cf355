import type { ClusterRef } from "../../../service/views.ts";
import { clusterName, exactTime, relativeTime } from "../core/format.ts";
import { may } from "../core/session.ts";
import type { View } from "./view.ts";

export function Time({ at }: { at: string }): View {
  return (
    <time datetime={at} title={exactTime(at)}>
      {relativeTime(at)}
    </time>
  );
}

export function ClusterLink({ cluster }: { cluster: ClusterRef }): View {
  const name = clusterName(cluster);
  return may("triage") ? <a href={`/clusters/${cluster.id}`}>{name}</a> : <span>{name}</span>;
}

export function RuleLink({ rule }: { rule: string }): View {
  return (
    <a class="mono" href={`/rules/${encodeURIComponent(rule)}`}>
      {rule}
    </a>
  );
}

/** A ticket is free text, so only a web address becomes a link. */
export function Ticket({ ticket }: { ticket: string }): View {
  if (!/^https?:\/\//i.test(ticket)) return <span>{ticket}</span>;
  return (
    <a href={ticket} target="_blank" rel="noreferrer">
      {ticket}
    </a>
  );
}

/** The project's own descriptions, which use paragraphs and code spans. */
export function Prose({ text }: { text: string }): View {
  const spans = (paragraph: string) =>
    paragraph.split("`").map((span, index) => (index % 2 ? <code>{span}</code> : span));

  return (
    <div class="prose">
      {text.split("\n\n").map((paragraph) => (
        <p>{spans(paragraph)}</p>
      ))}
    </div>
  );
}
