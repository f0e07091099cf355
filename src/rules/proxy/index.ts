import type { Rule } from "../rule.ts";

export const proxyRules: readonly Rule[] = [];
