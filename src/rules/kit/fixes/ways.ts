import type { Action } from "../../../change/index.ts";
import type { Fix, FixStep } from "../rule.ts";
import { printStep } from "./print.ts";

/** Several ways to one end, of which the reader takes one. The preferred comes first. */
export function oneOf(...ways: (readonly FixStep[] | undefined)[]): Omit<Fix, "verify"> {
  const [steps = [], ...others] = ways.filter((way) => way !== undefined);
  if (others.length === 0) return { steps };
  return { steps, alternatives: others.map((way) => ({ steps: way })) };
}

/** The same steps, with another text for the first. */
export function reworded(steps: readonly FixStep[], reword: (text: string) => string): FixStep[] {
  return steps.map((step, index) => (index === 0 ? { ...step, text: reword(step.text) } : step));
}

/** Says on which nodes the steps' commands run. kubectl's run on none. */
export function runOn(nodes: readonly string[], steps: readonly FixStep[]): FixStep[] {
  return steps.map((step) => {
    const isOnNode = printStep(step).command?.startsWith("kubectl ") === false;
    return isOnNode && nodes.length > 0 ? { ...step, nodes: step.nodes ?? nodes } : step;
  });
}

/** Steps that together have this effect. */
export function withEffect(steps: readonly FixStep[], ...effect: Action[]): FixStep[] {
  return steps.map((step, index) => ({ ...step, effect: index === 0 ? effect : [] }));
}
