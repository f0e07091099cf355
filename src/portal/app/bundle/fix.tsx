import { printable } from "../../../report/printable.ts";
import { commandsByPlace } from "../../../report/wording.ts";
import type { Command, Fix } from "../../../rules/rule.ts";
import { Badge } from "../ui/badges.tsx";
import { CodeBlock } from "../ui/copy.tsx";
import type { View } from "../ui/view.ts";

export function FixSteps({ fix: { steps, verify } }: { fix: Fix }): View {
  return (
    <ol class="fix">
      {steps.map(({ text, command, snippet, disruptive }) => (
        <li>
          <p>
            {printable(text)} {disruptive && <Badge tone="warn">Disruptive</Badge>}
          </p>
          {command && <CodeBlock code={command} />}
          {snippet && <CodeBlock code={snippet} what="snippet" />}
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
