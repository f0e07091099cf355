import fc from "fast-check";
import { expect, test } from "vitest";
import { indexBy } from "../../src/base/collections.ts";

test("an index holds what a scan finds, once each and in order", () => {
  const items = fc.array(fc.record({ keys: fc.array(fc.nat(5), { maxLength: 3 }) }));
  const property = fc.property(items, fc.nat(5), (all, wanted) => {
    const found = indexBy(all, ({ keys }) => keys).get(wanted) ?? [];
    expect(found).toEqual(all.filter(({ keys }) => keys.includes(wanted)));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
