import { z } from "@hono/zod-openapi";
import type { Answer, Comparison, QuotedTrace, Trial } from "../../analysis/report.ts";
import { answer, clusterMap, comparison, trace, trial } from "../../analysis/report-schema.ts";
import {
  renderAnswerMarkdown,
  renderAnswerText,
  renderComparisonMarkdown,
  renderComparisonText,
  renderTraceText,
  renderTrialMarkdown,
  renderTrialText,
} from "../../report/index.ts";
import { getBundle } from "../../service/bundles/bundles.ts";
import {
  compareBundles,
  inspect,
  listSources,
  readSource,
} from "../../service/bundles/inspection.ts";
import { openOriginal } from "../../service/bundles/original.ts";
import { byId, question, traceRequest, trialRequest } from "../../service/requests.ts";
import { page, sourceFile, sourceLines } from "../../service/view-schemas.ts";
import type { Bundle } from "../../store/schema.ts";
import { formatsOf } from "../formats.ts";
import { type Call, json, operation, plain } from "../operation.ts";

const traceFormats = formatsOf(trace, {
  text: (value: QuotedTrace) => renderTraceText(value, { colour: false }),
});

const answerFormats = formatsOf(answer, {
  text: (value: Answer) => renderAnswerText(value, { colour: false }),
  markdown: renderAnswerMarkdown,
});

const comparisonFormats = formatsOf(comparison, {
  text: (value: Comparison) => renderComparisonText(value, { colour: false }),
  markdown: renderComparisonMarkdown,
});

const trialFormats = formatsOf(trial, {
  text: (value: Trial) => renderTrialText(value, { colour: false }),
  markdown: renderTrialMarkdown,
});

function bundleOf({ context, principal, params }: Call<{ id: string }>): Promise<Bundle> {
  return getBundle(context.store, params.id, principal);
}

const stateIndex = z.coerce.number().int().min(0).describe("An index into the report's `states`.");

const common = { method: "get", tag: "Bundles", scope: "upload", params: byId } as const;

export const inspectionOperations = [
  operation({
    ...common,
    id: "trace",
    method: "post",
    path: "/v1/bundles/{id}/traces",
    summary: "Trace a packet through a bundle",
    query: z.strictObject({ format: traceFormats.parameter }),
    body: traceRequest,
    responses: { 200: traceFormats.response("The trace.") },
    async handle(call) {
      const { state, ...request } = call.body;
      const traced = await inspect(call.context, await bundleOf(call), "trace", { request, state });
      return traceFormats.answer(call.http, call.query.format, traced);
    },
  }),

  operation({
    ...common,
    id: "ask",
    method: "post",
    path: "/v1/bundles/{id}/questions",
    summary: "Ask why one end cannot reach another",
    query: z.strictObject({ format: answerFormats.parameter }),
    body: question,
    responses: { 200: answerFormats.response("The answer.") },
    async handle(call) {
      const { state, ...request } = call.body;
      const given = { request, state };
      const answered = await inspect(call.context, await bundleOf(call), "question", given);
      return answerFormats.answer(call.http, call.query.format, answered);
    },
  }),

  operation({
    ...common,
    id: "try",
    method: "post",
    path: "/v1/bundles/{id}/trials",
    summary: "Tell what a change would break, open and heal",
    query: z.strictObject({ format: trialFormats.parameter }),
    body: trialRequest,
    responses: { 200: trialFormats.response("What it would do. Nothing is executed or stored.") },
    async handle(call) {
      const tried = await inspect(call.context, await bundleOf(call), "trial", {
        request: call.body,
      });
      return trialFormats.answer(call.http, call.query.format, tried);
    },
  }),

  operation({
    ...common,
    id: "compare",
    path: "/v1/bundles/{id}/diff/{other}",
    summary: "Compare a bundle with a later one",
    params: byId.extend({ other: byId.shape.id.describe("The later bundle.") }),
    query: z.strictObject({ format: comparisonFormats.parameter }),
    responses: { 200: comparisonFormats.response("What changed.") },
    async handle(call) {
      const { http, context, principal, params, query } = call;
      const before = await bundleOf(call);
      const after = await getBundle(context.store, params.other, principal);
      return comparisonFormats.answer(
        http,
        query.format,
        await compareBundles(context, before, after),
      );
    },
  }),

  operation({
    ...common,
    id: "compareStates",
    path: "/v1/bundles/{id}/diff",
    summary: "Compare two states of one bundle",
    query: z.strictObject({
      before: stateIndex,
      after: stateIndex,
      format: comparisonFormats.parameter,
    }),
    responses: { 200: comparisonFormats.response("What changed.") },
    async handle(call) {
      const { format, ...states } = call.query;
      const compared = await inspect(call.context, await bundleOf(call), "compareStates", states);
      return comparisonFormats.answer(call.http, format, compared);
    },
  }),

  operation({
    ...common,
    id: "map",
    path: "/v1/bundles/{id}/map",
    summary: "List a bundle's workloads and the connections that they need",
    query: z.strictObject({ state: stateIndex.optional() }),
    responses: { 200: json("The map.", clusterMap) },
    handle: async (call) => inspect(call.context, await bundleOf(call), "map", call.query),
  }),

  operation({
    ...common,
    id: "listSources",
    path: "/v1/bundles/{id}/sources",
    summary: "List a bundle's redacted files",
    responses: { 200: json("All that the analysis could use.", page(sourceFile)) },
    handle: async (call) => ({
      items: await listSources(call.context, await bundleOf(call)),
      next: null,
    }),
  }),

  operation({
    ...common,
    id: "readSource",
    path: "/v1/bundles/{id}/lines",
    summary: "Read lines of a redacted file",
    query: z.strictObject({
      path: z.string().max(5000).describe("As evidence gives it."),
      from: z.coerce.number().int().min(1).default(1),
      count: z.coerce.number().int().min(1).max(2000).default(200),
    }),
    responses: { 200: json("The lines, numbered as in the upload.", sourceLines) },
    handle: async (call) => readSource(call.context, await bundleOf(call), call.query),
  }),

  operation({
    ...common,
    id: "getOriginal",
    path: "/v1/bundles/{id}/original",
    scope: "admin",
    summary: "Download an original file, secrets and all",
    query: z.strictObject({
      name: z.string().max(1000).optional().describe("One of `files`. By default the first."),
    }),
    responses: { 200: plain("The bytes as uploaded.", "application/octet-stream") },
    async handle(call) {
      const { name, size, bytes } = await openOriginal(
        call.context,
        await bundleOf(call),
        call.query.name,
      );
      const safeName = name.slice(name.lastIndexOf("/") + 1).replace(/[^\w.-]/g, "_");
      return call.http.body(bytes, 200, {
        "Content-Type": "application/octet-stream",
        "Content-Length": String(size),
        "Content-Disposition": `attachment; filename="${safeName}"`,
      });
    },
  }),
];
