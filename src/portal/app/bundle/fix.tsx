import type { Fix, FixStep } from "../../../analysis/report.ts";
import { printable } from "../../../report/printable.ts";
import { commandsByPlace, describeTried } from "../../../report/wording.ts";
import type { Command } from "../../../rules/kit/rule.ts";
import { Badge } from "../ui/badges.tsx";
import { CodeBlock } from "../ui/copy.tsx";
import type { View } from "../ui/view.ts";

function Step({ step: { text, command, snippet, disruptive } }: { step: FixStep }): View {
  return (
    <>
      <p>
        {printable(text)} {disruptive && <Badge tone="warn">Disruptive</Badge>}
      </p>
      {snippet && <CodeBlock code={snippet} what="snippet" />}
      {command && <CodeBlock code={command} />}
    </>
  );
}

/** `trial` is the address at which the steps are tried. */
export function FixSteps({ fix, trial }: { fix: Fix; trial?: string }): View {
  const { steps, alternatives = [], verify, tried } = fix;
  return (
    <ol class="fix">
      {steps.map((step) => (
        <li>
          <Step step={step} />
        </li>
      ))}
      {tried && (
        <li class="verify">
          <p>{describeTried(tried)}</p>
        </li>
      )}
      {trial && steps.length > 0 && (
        <li class="try">
          <a class="button small" href={trial}>
            Try this fix
          </a>
        </li>
      )}
      {alternatives.map((other) => (
        <li class="alternative">
          <strong>Instead of the numbered steps</strong>
          {other.steps.map((step) => (
            <Step step={step} />
          ))}
        </li>
      ))}
      {verify && (
        <li class="verify">
          <p>
            <strong>Verify on {printable(verify.on)}.</strong> {printable(verify.expect)}
          </p>
          <CodeBlock code={verify.command} />
        </li>
      )}
    </ol>
  );
}

export function Commands({ commands }: { commands: readonly Command[] }): View {
  return (
    <div class="stack tight">
      {commandsByPlace(commands).map(([on, lines]) => (
        <div class="stack tight">
          <small>On {printable(on)}</small>
          <CodeBlock code={lines.join("\n")} />
        </div>
      ))}
    </div>
  );
}
