import { ran } from "../support/pastes.ts";
import { ruleTable } from "../support/rule-table.ts";
import { on } from "./network-samples.ts";

const usage = (count: number, host = "edge-2") =>
  ran(
    "sysctl net.netfilter.nf_conntrack_count net.netfilter.nf_conntrack_max",
    `net.netfilter.nf_conntrack_count = ${count}\nnet.netfilter.nf_conntrack_max = 131072`,
    host,
  );
const dropped = "[ 9120.551002] nf_conntrack: nf_conntrack: table full, dropping packet";

ruleTable("conntrack-table-full", {
  fires: [
    {
      name: "both files by one cat in their folder",
      input: [
        "root@elm:/proc/sys/net/netfilter# cat nf_conntrack_count nf_conntrack_max",
        "65536",
        "65536",
        "",
      ].join("\n"),
    },
    {
      name: "a dump is counted",
      input: [
        "root@elm:~# conntrack -L | wc -l",
        "conntrack v1.4.6 (conntrack-tools): 65530 flow entries have been shown.",
        "65530",
        "root@elm:~# cat /proc/sys/net/nf_conntrack_max",
        "65536",
        "",
      ].join("\n"),
    },
    {
      name: "the lines of the table are counted",
      input: [
        "root@elm:~# wc -l /proc/net/nf_conntrack",
        "65536 /proc/net/nf_conntrack",
        "root@elm:~# cat /proc/sys/net/nf_conntrack_max",
        "65536",
        "",
      ].join("\n"),
    },
    {
      name: "read from inside the folder",
      input: [
        "root@elm:/proc/sys/net/netfilter# cat nf_conntrack_count",
        "262144",
        "root@elm:/proc/sys/net/netfilter# cat nf_conntrack_max",
        "262144",
        "",
      ].join("\n"),
    },
    {
      name: "the kernel's log alone",
      input: ran("dmesg | tail -2", `${dropped}\n${dropped}`, "edge-2"),
      nodes: ["edge-2"],
      fix: ["conntrack-max-per-core"],
    },
    {
      name: "a syslog line in prose",
      input:
        "Lookups fail at peak hours.\n\n```\nMar  4 11:02:17 edge-2 kernel: nf_conntrack: table full, dropping packet\n```\n",
    },
    {
      name: "one node of two at its limit",
      input: usage(131070) + usage(900, "edge-3"),
      nodes: ["edge-2"],
      mentions: ["131072"],
      confidence: "confirmed",
    },
    {
      name: "the files under /proc",
      input:
        ran("cat /proc/sys/net/netfilter/nf_conntrack_max", "65536", "edge-2") +
        ran("conntrack -C", "65536", "edge-2"),
      mentions: ["65536"],
    },
    {
      name: "both files in one command",
      input: ran(
        "cat /proc/sys/net/netfilter/nf_conntrack_{count,max}",
        "262100\n262144",
        "edge-2",
      ),
      mentions: ["262144"],
    },
    { name: "nearly full", input: usage(120000), severity: "warning" },
    {
      name: "a line quoted by the one who saw it",
      input: "As you asked, I ran dmesg and got `nf_conntrack: table full, dropping packet`.\n",
    },
  ],
  leads: [
    {
      name: "a line in the log, and room now",
      input: ran("dmesg | grep conntrack", dropped, "edge-2") + usage(4000),
    },
    {
      name: "prose",
      input: "Under heavy load new connections time out and the conntrack table fills up.",
    },
  ],
  quiet: [
    { name: "plenty of room", input: usage(4000) },
    {
      name: "an overflow days ago",
      input: ran(
        "dmesg | tail -2",
        `${dropped}\n[801233.100000] cni0: port 3(veth1a2b3c4d) entered forwarding state`,
        "edge-2",
      ),
    },
    {
      name: "another message",
      input: ran(
        "dmesg | tail -1",
        "[ 12.000001] nf_conntrack: falling back to vmalloc.",
        "edge-2",
      ),
    },
    {
      name: "a line that the reader is told to expect",
      input:
        "Then you would see `nf_conntrack: table full, dropping packet` on the node. We run k3s.\n",
    },
    {
      name: "a line quoted in advice",
      input:
        'We run k3s.\n\nA full table logs "nf_conntrack: table full, dropping packet". Is that in your logs?\n',
    },
    {
      name: "a line that was looked for in vain",
      input: 'We run k3s. I do not see "table full, dropping packet" anywhere.\n',
    },
    {
      name: "a line months older than the capture",
      input:
        on("elm", "date", "Thu Jun 20 10:00:12 UTC 2024") +
        on(
          "elm",
          "dmesg -T | grep conntrack",
          "[Mon Mar 11 18:20:01 2024] nf_conntrack: table full, dropping packet",
        ),
    },
  ],
});
