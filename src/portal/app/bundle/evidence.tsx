import type { Evidence } from "../../../analysis/report.ts";
import { SYMPTOM_PATH } from "../../../model/facts/source.ts";
import { printable } from "../../../report/printable.ts";
import { place } from "../../../report/wording.ts";
import { hereWith } from "../core/router.ts";
import { List } from "../ui/paged.tsx";
import type { View } from "../ui/view.ts";

interface Place {
  readonly bundle: string;
  readonly path: string;
  readonly line?: number;
}

/** Opens the file viewer over this page. */
export function sourceHref({ bundle, path, line }: Place): string {
  return hereWith({ in: bundle, file: path, line });
}

export function SourceLink(where: Place): View {
  return (
    <a class="mono" href={sourceHref(where)}>
      {printable(place(where))}
    </a>
  );
}

type ListProps = { bundle: string; evidence: readonly Evidence[] };

export function EvidenceList({ bundle, evidence }: ListProps): View {
  const row = (quoted: Evidence): View => (
    <li class="quotation">
      <a href={quoted.path === SYMPTOM_PATH ? undefined : sourceHref({ bundle, ...quoted })}>
        <span class="place">{printable(place(quoted))}</span>
        {quoted.note && <span class="note">{printable(quoted.note)}</span>}
        <code>{printable(quoted.text)}</code>
      </a>
    </li>
  );
  return <List class="evidence" items={evidence} most={evidence.length > 4 ? 3 : 4} row={row} />;
}
