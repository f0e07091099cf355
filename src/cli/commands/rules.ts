import {
  renderRuleIndex,
  renderRuleListText,
  renderRulePage,
  renderRuleText,
} from "../../report/rule-page.ts";
import { loadRules } from "../../runtime/load-rules.ts";
import { requireRule } from "../mutes.ts";
import { type OutputOptions, openOutput, show } from "../output.ts";

interface RulesFlags extends OutputOptions {
  readonly rules?: readonly string[];
}

export async function run(id: string | undefined, flags: RulesFlags): Promise<void> {
  const rules = await loadRules(flags.rules);
  const output = await openOutput(flags);
  if (id === undefined) await show(output, rules, renderRuleListText, renderRuleIndex);
  else await show(output, requireRule(rules, id), renderRuleText, renderRulePage);
}
