import type { Bundle } from "../../store/schema.ts";
import type { Context } from "../context.ts";
import { Problem } from "../problem.ts";
import { retryingMoves } from "./reading.ts";
import { blobReader, contentsOf } from "./stored-input.ts";

/** One of the files as it was uploaded, secrets and all. */
export function openOriginal(
  { store, blobs }: Context,
  { id }: Bundle,
  name: string | undefined,
): Promise<{ name: string; size: number; bytes: ReadableStream<Uint8Array> }> {
  return retryingMoves(store, [id], async () => {
    const { uploads, files } = await contentsOf(store, id);
    const file = files.find((each) => name === undefined || each.name === name);
    if (!file) {
      throw new Problem("not-found", `The bundle has no file "${name}". Its \`files\` names them.`);
    }

    const upload = uploads[file.upload];
    if (!upload?.blobKey) {
      const hint = `GET /v1/bundles/${id}/sources lists the redacted files.`;
      throw new Problem(
        "expired",
        "The original has expired and been deleted. The redacted files remain.",
        { hint },
      );
    }

    const read = blobReader(blobs, upload.blobKey, upload.size);
    const range = { start: file.offset, end: file.offset + file.size };
    return { name: file.name, size: file.size, bytes: await streamOf(read(range)) };
  });
}

/** The first chunk is read now, so that a storage failure is still answered with a problem. */
async function streamOf(bytes: AsyncIterable<Uint8Array>): Promise<ReadableStream<Uint8Array>> {
  const chunks = bytes[Symbol.asyncIterator]();
  let ahead: IteratorResult<Uint8Array> | undefined = await chunks.next();

  return new ReadableStream({
    async pull(controller) {
      const { done, value } = ahead ?? (await chunks.next());
      ahead = undefined;
      if (done) controller.close();
      else controller.enqueue(value);
    },
    async cancel() {
      await chunks.return?.();
    },
  });
}
