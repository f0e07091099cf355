import type { Lead } from "../../../analysis/report.ts";
import { describeReachability, describeRuleCounts } from "../../../report/coverage.ts";
import { type CauseWithEffects, outline } from "../../../report/outline.ts";
import { printable } from "../../../report/printable.ts";
import { REASONS_HEADING, reasonsToShow } from "../../../report/reasons.ts";
import { describeExpiry, describeStates } from "../../../report/wording.ts";
import type { AnalysedBundle, TrackedFinding } from "../../../service/views.ts";
import { IssueLine } from "../issues/similar.tsx";
import { Badge, TONES } from "../ui/badges.tsx";
import { Opener } from "../ui/dialog.tsx";
import { Card, Disclosure, Facts } from "../ui/layout.tsx";
import { Capped } from "../ui/paged.tsx";
import { Callout } from "../ui/states.tsx";
import { RuleLink, Ticket } from "../ui/text.tsx";
import type { View } from "../ui/view.ts";
import { AddFilesDialog } from "./add-files.tsx";
import { capturedText } from "./captured.ts";
import { EvidenceList } from "./evidence.tsx";
import { CauseCard, FoldedFinding } from "./finding.tsx";
import { Commands } from "./fix.tsx";
import { ReachabilityGrid } from "./grid.tsx";
import { bareSummary } from "./summary.ts";

export interface ReportProps {
  readonly report: AnalysedBundle;
}

export function DiagnosisTab({ report }: ReportProps): View {
  const { id, verdict, leads, latent, coverage, diagnoses = [] } = report;
  const muted = report.findings.filter((finding) => finding.muted);

  return (
    <div class="columns">
      <div class="stack">
        {verdict !== "faults" && (
          <Callout
            tone={TONES[verdict]}
            icon={verdict === "clean" ? "check" : "question"}
            title={bareSummary(report)}
          >
            <p>{describeRuleCounts(report)}</p>
          </Callout>
        )}
        <Reasons report={report} />
        <Causes report={report} />

        {diagnoses.length > 0 && (
          <Card key="own" title="Recorded by the team">
            {diagnoses.map((issue) => (
              <IssueLine issue={issue} />
            ))}
          </Card>
        )}
        {leads.length > 0 && (
          <Card
            key="leads"
            title="Leads: what to check next"
            action={<AddOutput report={report} />}
          >
            <Capped
              items={leads}
              most={3}
              show={(shown) => shown.map((lead) => <LeadItem bundle={id} lead={lead} />)}
            />
          </Card>
        )}
        {latent.length > 0 && (
          <Card key="latent" title="Still configured, although nothing is broken now">
            {latent.map(({ rule, why, evidence }) => (
              <div class="stack tight">
                <RuleLink rule={rule} />
                <p>{printable(why)}</p>
                <EvidenceList bundle={id} evidence={evidence} />
              </div>
            ))}
          </Card>
        )}
        {verdict === "inconclusive" && coverage.collect.length > 0 && (
          <Card
            key="collect"
            title="To reach a verdict, capture this"
            action={<AddOutput report={report} />}
          >
            <Commands commands={coverage.collect} />
          </Card>
        )}
        {muted.length > 0 && (
          <Card key="muted" title="Muted">
            {muted.map((finding) => (
              <FoldedFinding bundle={id} finding={finding} />
            ))}
          </Card>
        )}
      </div>
      <Overview report={report} />
    </div>
  );
}

function AddOutput({ report }: ReportProps): View {
  return (
    <Opener class="small" dialog={() => <AddFilesDialog bundle={report} />}>
      Add the output
    </Opener>
  );
}

function Reasons({ report }: ReportProps): View | null {
  const reasons = reasonsToShow(report);
  if (reasons.length === 0) return null;

  return (
    <Card title={REASONS_HEADING}>
      {reasons.map(({ text, evidence, collect }) => (
        <div class="lead stack tight">
          <p>{printable(text)}</p>
          {evidence.length > 0 && <EvidenceList bundle={report.id} evidence={evidence} />}
          {collect.length > 0 && <Commands commands={collect} />}
        </div>
      ))}
    </Card>
  );
}

function Causes({ report }: ReportProps): View | null {
  const causes = outline(report.findings);
  if (causes.length === 0) return null;

  const cards = (shown: readonly CauseWithEffects<TrackedFinding>[]): View => (
    <div class="stack">
      {shown.map(({ number, finding, effects }) => {
        const kind = finding.severity === "info" ? "Worth knowing" : "Root cause";
        const position = causes.length > 1 ? ` · ${number} of ${causes.length}` : "";
        const state = report.states.length > 1 ? ` · state ${finding.state}` : "";
        return (
          <CauseCard
            bundle={report.id}
            label={kind + position + state}
            finding={finding}
            effects={effects}
          />
        );
      })}
    </div>
  );
  return <Capped items={causes} most={10} show={cards} />;
}

function LeadItem({ bundle, lead }: { bundle: string; lead: Lead }): View {
  return (
    <div class="lead stack tight">
      <h3>
        <Badge tone="warn">Unconfirmed</Badge> {printable(lead.title)}
      </h3>
      <p>
        {printable(lead.why)} <RuleLink rule={lead.rule} />
      </p>
      {lead.evidence.length > 0 && (
        <Disclosure summary="What points to it">
          <EvidenceList bundle={bundle} evidence={lead.evidence} />
        </Disclosure>
      )}
      <Commands commands={lead.collect} />
    </div>
  );
}

function Overview({ report }: ReportProps): View {
  const { id, reachability, tickets, names, symptom } = report;
  const state = report.states[report.coverage.state];

  return (
    <div class="stack">
      {reachability.paths.length > 0 && (
        <Card
          key="paths"
          title="Reachability"
          action={<a href={`/bundles/${id}/reachability`}>All paths</a>}
        >
          <ReachabilityGrid bundle={id} paths={reachability.paths} compact />
          <small>{describeReachability(reachability)}</small>
        </Card>
      )}
      <Card
        key="capture"
        title="Capture"
        action={<a href={`/bundles/${id}/files`}>What was read</a>}
      >
        <Facts
          rows={[
            ["Kubernetes", [state?.installer, state?.version].filter(Boolean).join(" ")],
            ["Network plugin", state?.networkPlugin],
            ["Services by", state?.serviceProxy],
            ["Proxy mode", state?.proxyMode],
            ["Hosts", state?.nodes.length],
            ["Captured", capturedText(report)],
            ["Uploaded by", report.uploadedBy],
            [
              "Ticket",
              tickets.length > 0 && (
                <span class="actions">
                  {tickets.map((each) => (
                    <Ticket key={each} ticket={each} />
                  ))}
                </span>
              ),
            ],
            ["Also sent as", names.slice(1).join(", ")],
            ["Symptom", symptom],
          ]}
        />
        {[...describeStates(report), describeRuleCounts(report), describeExpiry(report)].map(
          (sentence) => (
            <small>{sentence && printable(sentence)}</small>
          ),
        )}
      </Card>
    </div>
  );
}
