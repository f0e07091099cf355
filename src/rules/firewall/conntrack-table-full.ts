import {
  AFFECTED_NODE,
  type Citation,
  type Command,
  citeIf,
  type Fix,
  groupBy,
  type Host,
  isDefined,
  lastOccurrence,
  listOf,
  type Message,
  type NodeFault,
  type Rule,
  type RuleContext,
  reported,
  run,
  type Snapshot,
  type Stated,
  sentences,
  setProxySetting,
  sh,
  stated,
} from "../kit/index.ts";

const COUNT = "net.netfilter.nf_conntrack_count";
const MAX = "net.netfilter.nf_conntrack_max";
/** The count moves all the time, so a table that overflows is seldom caught at its very limit. */
const FULL = 0.98;
const NEARLY_FULL = 0.9;
const CROWDED = 0.75;
const RECENT_MS = 60 * 60_000;
/** A post can quote an incident of some days ago. */
const RETOLD_WITHIN_MS = 14 * 24 * RECENT_MS;
/** Earlier times come from stamps that have no year, or count from boot. */
const FIRST_FULL_DATE = Date.UTC(2001, 0);
/** What kube-proxy gives to an eight-core node, doubled. */
const LEAST_NEW_LIMIT = 524_288;

interface ConntrackTable {
  readonly host?: Host;
  readonly count?: Stated<number>;
  readonly max?: Stated<number>;
  /** The share in use, if both were captured. */
  readonly fill?: number;
  readonly overflow?: Message;
}

export const conntrackTableFull: Rule = {
  id: "conntrack-table-full",
  title: "A node's connection tracking table is full",
  page: {
    meaning:
      "Every connection through a node takes an entry in the kernel's conntrack table. At the limit, the first packets of new connections are dropped while established ones go on, so lookups and connections time out at random, mostly under load.",
    established:
      "The kernel logged `table full, dropping packet` within the last hour of its log, or `nf_conntrack_count` is within 2% of `nf_conntrack_max`. Within 10% it is a warning.",
    wrongWhen:
      "The kernel's log keeps old lines, so they are not a finding when later lines follow by over an hour, the capture is weeks later, or the table is now under three quarters full. `falling back to vmalloc` and `insert_failed` are about other things.",
    fix: "Raise the limit in kube-proxy's configuration, since kube-proxy overwrites the sysctl when it starts. Then find what opens so many connections.",
  },
  anchor: "the node",
  needs: ["sysctls"],
  cannotTell: (snapshot) => {
    const measured = snapshot.hosts.some((host) => numberAt(host, COUNT) && numberAt(host, MAX));
    return measured ? undefined : "nf_conntrack_count and nf_conntrack_max were not captured.";
  },

  check(context) {
    const tables = tablesOf(context.snapshot);
    const full = tables
      .filter(isAtLimit)
      .sort((a, b) => Number(isDropping(b)) - Number(isDropping(a)));
    if (full.length > 0)
      context.reportByNode(full, (worst, all) => faultOf(context.snapshot, worst, all));
    else suspectOverflow(context, tables);
  },
};

function measure(on = AFFECTED_NODE): Command {
  return { on, command: sh`sysctl ${COUNT} ${MAX}; dmesg -T | grep 'table full' | tail; date` };
}

function numberAt(host: Host | undefined, key: string): Stated<number> | undefined {
  const sysctl = host?.sysctl(key);
  return sysctl && /^\d+$/.test(sysctl.value ?? "")
    ? stated(sysctl, Number(sysctl.value))
    : undefined;
}

function tablesOf(snapshot: Snapshot): ConntrackTable[] {
  const overflows = groupBy(snapshot.messages("conntrack-table-full"), (message) =>
    snapshot.hostOf(message),
  );
  const tables = [...snapshot.hosts, undefined].map((host): ConntrackTable => {
    const [count, max] = [numberAt(host, COUNT), numberAt(host, MAX)];
    const fill = count && max?.value ? count.value / max.value : undefined;
    const messages = overflows.get(host) ?? [];
    return { host, count, max, fill, overflow: messages.find(isRecent) ?? messages[0] };
  });

  // A log pasted without a prompt is of the one machine whose table was measured.
  const [measured, ...more] = tables.filter(({ fill }) => fill !== undefined);
  const stray = tables.find(
    ({ host, overflow, fill }) => overflow && fill === undefined && !host?.named,
  );
  if (!measured || !stray || more.length > 0) return tables;
  return [
    { ...measured, overflow: stray.overflow },
    ...tables.filter((each) => each !== measured && each !== stray),
  ];
}

function isRecent(message: Message): boolean {
  const { time } = lastOccurrence(message);
  if (time === undefined) return true;
  const age = time > FIRST_FULL_DATE ? (message.source.capturedAt ?? time) - time : 0;
  return (message.logEndsAt ?? time) - time <= RECENT_MS && age <= RETOLD_WITHIN_MS;
}

function isDropping({ fill, overflow }: ConntrackTable): boolean {
  const logged = overflow !== undefined && isRecent(overflow);
  return fill === undefined ? logged : fill >= (logged ? CROWDED : FULL);
}

function isAtLimit(table: ConntrackTable): boolean {
  return isDropping(table) || (table.fill ?? 0) >= NEARLY_FULL;
}

function evidenceOf({ host, count, max, overflow }: ConntrackTable): Citation[] {
  const dropped = host
    ?.facts("conntrack-stats")
    .find(({ drop, earlyDrop }) => drop + earlyDrop > 0);
  return [
    ...citeIf(overflow && lastOccurrence(overflow), "the kernel dropped packets for lack of room"),
    ...citeIf(count, "entries in use"),
    ...citeIf(max, "the limit"),
    ...citeIf(dropped, "drops since boot"),
  ];
}

function faultOf(
  snapshot: Snapshot,
  worst: ConntrackTable,
  all: readonly ConntrackTable[],
): NodeFault {
  const { host, count, max, overflow } = worst;
  const nodes = all.map((table) => table.host?.name).filter(isDefined);
  const where = host?.name ?? "the node";
  const dropping = isDropping(worst);

  return {
    severity: dropping ? "error" : "warning",
    confidence: dropping ? "confirmed" : "likely",
    title: `The conntrack table of ${listOf(nodes, 2) || where} is ${dropping ? "full, so new connections are dropped" : "nearly full"}`,
    summary: sentences(
      count &&
        max &&
        `${where} tracks ${count.value} connections, against a limit of ${max.value}.`,
      !count && max && `${where} can track ${max.value} connections.`,
      overflow &&
        `The kernel of ${where} logged that nf_conntrack's table was full, and dropped packets.`,
      "At the limit, a new connection's first packet is dropped while established ones carry on. So DNS lookups and connections to or from every pod on the node time out at random, most of all under load.",
    ),
    nodes,
    subjects: ["nf_conntrack_max"],
    evidence: all.slice(0, 3).flatMap(evidenceOf),
    fix: fixOf(snapshot, worst),
  };
}

function fixOf(snapshot: Snapshot, { host, max }: ConntrackTable): Fix {
  const limit = Math.max(LEAST_NEW_LIMIT, 2 * (max?.value ?? LEAST_NEW_LIMIT));
  return {
    steps: [
      {
        text: "For relief now, raise the limit on the node. Each entry takes about 300 bytes.",
        command: run`sysctl -w ${`${MAX}=${limit}`}`,
        nodes: host && [host.name],
      },
      {
        text: "That does not last: at every start, kube-proxy sets the limit to conntrack-max-per-core times the cores, or to conntrack-min if that is more (unless conntrack-max-per-core is 0).",
      },
      ...setProxySetting(snapshot, "conntrack-min", [String(limit)]),
      {
        text: "See which destinations fill the table. A client that never reuses its connections will fill a larger one too.",
        command: "conntrack -L | grep -oP '^.*?\\Kdst=\\S+' | sort | uniq -c | sort -rn | head",
      },
    ],
    verify: {
      ...measure(host?.named ? host.name : undefined),
      expect: "Under load, the count stays well below the limit, and no new line is logged.",
    },
  };
}

function suspectOverflow(
  { snapshot, suspect }: RuleContext,
  tables: readonly ConntrackTable[],
): void {
  const symptoms = reported(snapshot, "conntrack-full", "under-load");
  const vague = reported(snapshot, "intermittent");
  const strained = tables.find(({ fill = 0, overflow }) => fill >= CROWDED || overflow);

  if (
    strained &&
    (symptoms.length + vague.length > 0 || (strained.overflow && isRecent(strained.overflow)))
  ) {
    const why = `The conntrack table of ${strained.host?.name ?? "a node"} ${strained.overflow ? "has overflowed before" : "is over three quarters full"}. Measure it while the failures happen.`;
    suspect({
      strength: "strong",
      why,
      collect: [measure(strained.host?.name)],
      evidence: evidenceOf(strained),
    });
  } else if (symptoms.length > 0 && tables.every(({ fill }) => fill === undefined)) {
    const why = "Failures that come with load fit a connection tracking table that fills up.";
    const strength = snapshot.claims("conntrack-full").length > 0 ? "compelling" : "moderate";
    suspect({ strength, why, collect: [measure()], evidence: symptoms });
  }
}
