import { describe, expect, it } from "vitest";
import { parseIp } from "../../src/net/ip.ts";
import { grepped, read } from "./support.ts";

const SAVED = `create ips hash:net,port family inet hashsize 1024 timeout 0
add ips 10.0.0.0/8,tcp:80 timeout 0
add ips 10.1.0.0/16,tcp:80 timeout 0 nomatch
`;
const LISTED = `Name: ips
Type: hash:net,port
Header: family inet hashsize 1024 timeout 0
Number of entries: 2
Members:
10.0.0.0/8,tcp:80 timeout 0
10.1.0.0/16,tcp:80 timeout 0 nomatch
`;

describe("ipset", () => {
  it.each([SAVED, LISTED])("finds the most specific entry in spelling %#", (text) => {
    const {
      sets: [set],
      notices,
    } = read(text);
    expect(notices).toEqual([]);
    expect(set).toMatchObject({
      name: "ips",
      whole: true,
      fields: ["address", "protocol", "port"],
    });
    expect(set.find([parseIp("10.1.0.1"), 6, 80]).exception).toBe(true);
    expect(set.find([parseIp("10.2.0.1"), 6, 80])).not.toHaveProperty("exception");
    expect(set.find([parseIp("10.2.0.1"), 17, 80])).toBeUndefined();
  });

  it("sees from the count that members are missing", () => {
    expect(read(LISTED.replace("entries: 2", "entries: 3")).sets[0].whole).toBe(false);
  });

  it("tells a fragment's fields from its entries", () => {
    const { sets, listings } = read(
      "add a fd00::1,udp:53\nadd b 30080\n",
      grepped("ipset save", "0"),
    );
    expect(sets).toMatchObject([
      { fields: ["address", "protocol", "port"], whole: false },
      { fields: ["port"], whole: false },
    ]);
    expect(listings).toEqual([]);
  });

  it("lists every set only when none was named", () => {
    expect(read(SAVED, { command: "ipset list -o save" }).listings).toHaveLength(1);
    expect(read(LISTED, { command: "ipset list ips" }).listings).toEqual([]);
  });

  it("does not take a terse listing for an empty set", () => {
    expect(
      read("Name: a\nType: hash:ip\nReferences: 1\n", { command: "ipset list -t" }).sets[0].whole,
    ).toBe(false);
  });
});
