import { watched } from "../../intake/bytes.ts";
import type { TemporarySpool } from "../../service/bundles/engine.ts";
import { blobReader } from "../../service/bundles/stored-input.ts";
import type { Context } from "../../service/context.ts";
import { abandon, reserveKey } from "../../service/upkeep/garbage.ts";

/** A zip inside another archive must be read out of order, and a Worker has no disk to put it on. */
export function blobSpool(context: Context): TemporarySpool {
  const keys: string[] = [];

  return {
    async spool(name, bytes) {
      const key = await reserveKey(context.store, "spool");
      keys.push(key);

      let size = 0;
      const counted = watched(bytes, (chunk) => (size += chunk.length));
      await context.blobs.put(key, counted);

      const read = blobReader(context.blobs, key, size);
      return { name, size, open: (range = { start: 0, end: size }) => read(range) };
    },

    async close() {
      for (const key of keys.splice(0)) await abandon(context, key);
    },
  };
}
