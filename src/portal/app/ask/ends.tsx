import { unique } from "../../../base/collections.ts";
import type { ReportProps } from "../bundle/diagnosis.tsx";
import { capitalised } from "../core/format.ts";
import { navigate, useParameter, withQuery } from "../core/router.ts";
import { Field, type Option, Select, submittedValues } from "../ui/form.tsx";
import type { View } from "../ui/view.ts";
import { StateSelect, useChosenState } from "./states.tsx";

const MOST_SUGGESTIONS = 2000;

/** The connection that the page's address names. */
export function useEnds(report: ReportProps["report"]) {
  const [from, to, via, proto] = ["from", "to", "via", "proto"].map(useParameter);
  return { from, to, via, proto, state: useChosenState(report) };
}

interface Props extends ReportProps {
  readonly submit: string;
  readonly hints: Record<"from" | "to", string>;
  readonly known: Record<"from" | "to", readonly string[]>;
  readonly protocols: readonly Option[];
}

/** Puts the two ends of a connection into the page's address. */
export function EndsForm({ report, submit, hints, known, protocols }: Props): View {
  const ends = useEnds(report);
  const nodes = report.states[ends.state]?.nodes ?? [];
  const all = { from: [...nodes.map((node) => `node:${node}`), ...known.from], to: known.to };

  const field = (name: "from" | "to"): View => (
    <Field
      label={capitalised(name)}
      name={name}
      value={ends[name]}
      required
      suggestions={unique(all[name]).slice(0, MOST_SUGGESTIONS)}
      hint={hints[name]}
    />
  );

  function go(event: Event): void {
    const typed = Object.entries(submittedValues(event));
    const trimmed = typed.map(([name, text]) => [name, text?.trim()]);
    navigate(withQuery(location.pathname, Object.fromEntries(trimmed)));
  }

  return (
    <form class="card card-body trace-form" onSubmit={go}>
      {field("from")}
      {field("to")}
      <Select
        label="Protocol"
        name="proto"
        value={ends.proto ?? protocols[0]?.[0]}
        options={protocols}
      />
      {(nodes.length > 0 || ends.from?.startsWith("external:")) && (
        <Field
          key="via"
          label="Arrives at"
          name="via"
          value={ends.via}
          suggestions={nodes}
          hint="A node, for external:IP"
        />
      )}
      <StateSelect report={report} value={ends.state} />
      <button type="submit" class="primary">
        {submit}
      </button>
    </form>
  );
}
