import { describe, expect, it } from "vitest";
import { ip, plain, read } from "./read.ts";
import { SAMPLES } from "./samples.ts";

const repeat = (count, line) =>
  Array.from({ length: count }, (_, index) => `${line(index)}\n`).join("");

describe("sysctl", () => {
  const KEY = "net.ipv4.conf.flannel/1.rp_filter";
  const PATH = "/proc/sys/net/ipv4/conf/flannel.1/rp_filter";

  it.each([
    ["", `${KEY} = 2`, "2", false],
    ["", `${PATH} = 2`, "2", false],
    ["", `${PATH}:2`, "2", false],
    [`cat ${PATH}`, "2", "2", false],
    [`sysctl -n ${KEY}`, "2", "2", false],
    ["sysctl -a", JSON.stringify({ [KEY]: "2" }), "2", false],
    ["", `sysctl: cannot stat ${PATH}: No such file or directory`, null, false],
    [`cat ${PATH}`, `cat: ${PATH}: No such file or directory`, null, false],
    ["", `${KEY}=2`, "2", true],
    ["cat /etc/sysctl.d/k8s.conf", `# ${KEY} = 0\n${KEY} = 2`, "2", true],
    ["grep -r rp_filter /etc/sysctl.d", `/etc/sysctl.d/k8s.conf:${KEY} = 2`, "2", true],
  ])("reads `%s` showing %j", (command, text, value, configuredOnly) => {
    expect(read(command, text).facts).toMatchObject([{ key: KEY, value, configuredOnly }]);
  });

  it("expands braces in a path", () => {
    const { facts } = read("cat /proc/sys/net/netfilter/nf_conntrack_{count,max}", "7\n1024\n");
    expect(facts).toMatchObject([
      { value: "7" },
      { key: "net.netfilter.nf_conntrack_max", value: "1024" },
    ]);
  });

  it("takes a missing bridge folder for missing keys", () => {
    const { facts } = read(
      "",
      "ls: cannot access '/proc/sys/net/bridge': No such file or directory\n",
    );
    expect(facts[0]).toMatchObject({ key: "net.bridge.bridge-nf-call-iptables", value: null });
  });

  it("lists everything only from a dump that reaches its end", () => {
    const start = "fs.file-max = 9\nkernel.hostname = n1\nnet.ipv4.ip_forward_use_pmtu = 0\n";
    expect(read("sysctl -a", `${start}vm.swappiness = 60\n`).facts).toMatchObject([
      { hostname: "n1" },
      { of: "sysctls" },
    ]);
    expect(read("sysctl -a", start).source.completeness).toBe("truncated");
    expect(read("sysctl -a", "net.ipv4.ip_forward = 1\n").listings).toEqual([]);
  });
});

describe("sockets", () => {
  it("are read alike from ss and netstat", () => {
    const byPort = (command) =>
      plain(read(command).of("socket"), "dualStack").sort((a, b) => a.local.port - b.local.port);
    expect(byPort("netstat -tunap")).toEqual(byPort("ss -tunap"));
    expect(byPort("ss -tunap").at(-1)).toMatchObject({
      state: "established",
      process: "haproxy",
      local: { ip: ip("10.0.0.12") },
    });
  });

  it("tell a dual-stack wildcard from an older ss's IPv4 one", () => {
    const wildcard = "LISTEN 0 128 *:80 *:*\n";
    expect(read("ss -tln", wildcard).of("socket")).toMatchObject([
      { local: { ip: 0n }, dualStack: true },
    ]);
    expect(read("ss -tln", `${wildcard}LISTEN 0 128 :::22 :::*\n`).of("socket")[1].local).toEqual({
      ip: 0,
      port: 80,
    });
  });

  it.each([
    ["ss -tunap", [{ of: "sockets" }]],
    ["ss -tln", [{ of: "sockets", protocol: "tcp", state: "listen" }]],
    ["ss -peaonmi", [{ of: "sockets" }]],
    ["ss -tn dst 10.0.0.1", []],
  ])("are listed within the scope of `%s`", (command, expected) => {
    expect(read(command, SAMPLES["ss -tunap"]).listings).toEqual(expected);
  });

  it("are bounded, but for listeners and connections to apiservers", () => {
    const busy = repeat(2000, (index) => `tcp ESTAB 0 0 10.0.0.1:${30000 + index} 10.0.0.2:80`);
    const { of, listings } = read("ss -tunap", SAMPLES["ss -tunap"].replace("\n", `\n${busy}`));
    expect(of("socket")).toHaveLength(404);
    expect(listings).toEqual([{ of: "sockets", state: "listen" }]);
  });
});

describe("conntrack", () => {
  it("keeps a sample of each translated or UDP path", () => {
    const [, udp] = SAMPLES["conntrack -L"].split("\n");
    const entries = read("", SAMPLES["conntrack -L"] + repeat(50, () => `ipv4     2 ${udp}`)).facts;
    const entry = {
      unreplied: true,
      original: { to: { port: 53 } },
      reply: { from: { ip: ip("10.244.0.3") } },
    };
    expect(entries).toMatchObject([entry, entry]);
  });

  it("reads the count and sums the statistics", () => {
    expect(read("conntrack -C", "812\n").format.continues("812")).toBe(true);
    expect(read("conntrack -C", "812\n").facts).toMatchObject([
      { key: "net.netfilter.nf_conntrack_count", value: "812" },
    ]);
    const text = repeat(
      2,
      (cpu) => `cpu=${cpu} found=0 insert_failed=1 drop=2 early_drop=4 error=0`,
    );
    expect(read("conntrack -S", text).facts).toMatchObject([
      { insertFailed: 2, drop: 4, earlyDrop: 8 },
    ]);
  });
});

it.each([
  ["lsmod", undefined, [{ name: "br_netfilter" }, { name: "ip_vs" }, { of: "modules" }]],
  ["", "ip_vs 176128 6 ip_vs_rr,ip_vs_sh, Live 0x0000000000000000\n", [{ name: "ip_vs" }]],
  [
    "ethtool -k flannel.1",
    undefined,
    [{ device: "flannel.1", feature: "tx-checksum-ip-generic", on: true }],
  ],
  [
    "arping 10.0.0.50",
    undefined,
    [{ replies: [{ mac: "52:54:00:a1:3c:77" }, { mac: "52:54:00:a1:90:0e" }] }],
  ],
  ["", "ARPING 10.0.0.50\nReceived 0 response(s)\n", [{ ip: ip("10.0.0.50"), replies: [] }]],
  ["", "ARPING 10.0.0.50\n", []],
  ["hostname -f", "n1.example\n", [{ hostname: "n1.example" }]],
  ["uname -r", "3.10.0-1160.el7.x86_64\n", [{ kernel: "3.10.0-1160.el7.x86_64" }]],
  [
    "",
    "Linux n1 6.1.0-18-amd64 #1 SMP x86_64 GNU/Linux\n",
    [{ hostname: "n1", kernel: "6.1.0-18-amd64" }],
  ],
  [
    "hostnamectl",
    " Static hostname: n1\n Chassis: vm\n Machine ID: 0a1b\n",
    [{ hostname: "n1" }, { machineId: "0a1b" }],
  ],
  [
    "cat /etc/hosts",
    "# lab\n10.0.0.100 API api.example # vip\n",
    [{ name: "api" }, { ip: ip("10.0.0.100") }],
  ],
  ["ufw status", "Status: inactive\n", [{ tool: "ufw", active: false }]],
  ["", "public (active)\n  target: default\n", [{ tool: "firewalld", active: true }]],
])("reads `%s` (%#)", (command, text, expected) => {
  expect(read(command, text).facts).toMatchObject(expected);
});

it.each([
  ["ss -tunap", `tcp${"1".repeat(300_000)}\n`],
  ["netstat -tunap", `tcp 0 0 ${":".repeat(300_000)}\n`],
])("`%s` turns away a long line that is nearly a socket", (command, text) => {
  expect(read(command, text).notices).toMatchObject([{ line: 1 }]);
});

it("reports what the collector missed, unless another command made up for it", () => {
  const { notices, source } = read(
    "",
    `# deadhop collector 1
time: 2026-03-02T09:15:00Z
missing: ip-addr.txt: ip failed with status 1: invalid option
captured: ip-addr.txt: ip addr
missing: ipset.txt: ipset is not installed
`,
  );
  expect(notices).toMatchObject([{ line: 5 }]);
  expect(source.capturedAt).toBe(Date.UTC(2026, 2, 2, 9, 15));
});
