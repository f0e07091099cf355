import { didYouMean } from "../base/suggest.ts";
import { watched } from "../intake/bytes.ts";
import { tooLarge } from "../service/bundles/receive.ts";
import type { Incoming } from "../service/bundles/uploads.ts";
import { Problem } from "../service/problem.ts";
import { describeUnknown, type UploadDetails, uploadDetails } from "../service/requests.ts";
import { formFiles } from "./multipart.ts";
import type { Call } from "./operation.ts";
import { bodyOf, gather, validate } from "./validation.ts";

const DETAIL_NAMES = Object.keys(uploadDetails.shape);

/** Not the short names, which resemble too many words. `format` belongs in the query. */
const MISTAKABLE = ["customer", "cluster", "ticket", "symptom", "capturedAt", "format"];

/** A form's boundaries and headers do not count against the limit, up to this much. */
const FORM_OVERHEAD = 16 * 1024 * 1024;

/** A mistyped `customer` must be refused: read as a file, it would misfile the bundle. */
function isField(name: string): boolean {
  return DETAIL_NAMES.includes(name) || didYouMean(name, MISTAKABLE) !== "";
}

/** The files and details of an upload, from a form or from the whole body. */
export function incomingOf({ http, context }: Call, defaultName: string): Incoming {
  const given = [...new URL(http.req.url).searchParams].filter(([name]) =>
    DETAIL_NAMES.includes(name),
  );
  function details(): UploadDetails {
    const valid = validate(uploadDetails, gather(given));
    const unknown = describeUnknown(valid.mute ?? [], context.rules);
    if (unknown)
      throw new Problem("invalid-request", `mute: ${unknown}. GET /v1/rules lists them.`);
    return valid;
  }
  // A bad query is refused before the body is read.
  const { name = defaultName } = details();

  const contentType = http.req.header("Content-Type") ?? "";
  const length = Number(http.req.header("Content-Length") ?? 0);
  const body = bodyOf(http.req.raw);
  if (!/^multipart\/form-data\b/i.test(contentType)) {
    const files = [{ name, bytes: body }];
    return { declaredBytes: length, files, details };
  }

  const bounded = watched(body, (_, size) => {
    if (size > context.settings.limits.uploadBytes + FORM_OVERHEAD) throw tooLarge(context);
  });
  const files = formFiles(bounded, {
    contentType,
    isField,
    onField(name, value) {
      const isRepeat = given.some((entry) => entry[0] === name && entry[1] === value);
      if (!isRepeat) given.push([name, value]);
    },
  });
  return { declaredBytes: length - FORM_OVERHEAD, files, details };
}
