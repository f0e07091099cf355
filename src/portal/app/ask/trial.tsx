import type { Trial } from "../../../analysis/report.ts";
import { printable } from "../../../report/printable.ts";
import type { TrialRequest } from "../../../service/requests.ts";
import type { ReportProps } from "../bundle/diagnosis.tsx";
import { navigate, useAddress } from "../core/router.ts";
import { Field, Form, plainOptions, Select, type Values } from "../ui/form.tsx";
import { Posted } from "../ui/states.tsx";
import type { View } from "../ui/view.ts";
import { trialHref } from "./addresses.ts";
import { commandsIn } from "./commands.ts";
import { StateSelect } from "./states.tsx";
import { TrialResult } from "./trial-result.tsx";

export function TrialTab({ report }: ReportProps): View {
  const { id } = report;
  const change: Values = Object.fromEntries(new URLSearchParams(useAddress().hash.slice(1)));
  const { apply, run, on, fix } = change;
  const state = Number(change.state ?? report.coverage.state);
  const nodes = report.states[state]?.nodes ?? [];
  const fixed = report.findings.find(({ fingerprint }) => fingerprint === fix);

  const request: TrialRequest = {
    apply: apply ? [apply] : undefined,
    run: run ? commandsIn(run).map((command) => ({ on, command })) : undefined,
    fix: fix ? [fix] : undefined,
    state,
  };
  const title = fix ? `The fix for: ${printable(fixed?.title ?? fix)}` : "Your change";
  const show = (trial: Trial) => <TrialResult bundle={id} title={title} trial={trial} />;
  const tried = (key: string): View => (
    <Posted key={key} path={`/v1/bundles/${id}/trials`} body={request} show={show} />
  );

  async function submit(values: Values): Promise<void> {
    if (!values.apply && !values.run) throw new Error("Give a manifest or a command to try.");
    navigate(trialHref(id, { ...values, on: values.run && values.on }));
  }

  return (
    <div class="stack">
      {fix && tried("fix")}
      <div key="form" class="card card-body trial-form">
        <Form submit="Try" draft={`trial ${id}`} onSubmit={submit}>
          <p class="muted">
            Try a change of your own on the model. Nothing is executed or stored, but the page's
            address holds what you type.
          </p>
          <div class="fields">
            <Field label="Manifests" name="apply" rows={5} value={apply} hint="YAML or JSON." />
            <Field
              label="Commands"
              name="run"
              rows={5}
              value={run}
              hint="One a line, such as kubectl -n shop scale deploy web --replicas=0"
            />
          </div>
          <div class="fields">
            {nodes.length > 0 && (
              <Select
                key="on"
                label="Node, for commands other than kubectl"
                name="on"
                value={on ?? nodes[0]}
                options={plainOptions(nodes)}
              />
            )}
            <StateSelect report={report} value={state} />
          </div>
        </Form>
      </div>
      {!fix && (apply || run) && tried("own")}
    </div>
  );
}
