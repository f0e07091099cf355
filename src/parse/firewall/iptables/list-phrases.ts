/** How `iptables -L` words an option, how iptables-save spells it, and how many values follow. */
type Phrase = readonly [listed: string, saved: string, values: number];

const MATCH_PHRASES: readonly Phrase[] = [
  ...["tcp", "udp", "sctp", "multiport", "icmp", "ipv6-icmp"].map((name): Phrase => [name, "", 0]),
  ["dpt:", "--dport", 1],
  ["dpts:", "--dport", 1],
  ["spt:", "--sport", 1],
  ["spts:", "--sport", 1],
  ["dports", "--dports", 1],
  ["sports", "--sports", 1],
  ["ports", "--ports", 1],
  ["flags:", "--tcp-flags", 1],
  ["icmptype", "--icmp-type", 1],
  ["icmp type", "--icmp-type", 1],
  ["ipv6-icmptype", "--icmpv6-type", 1],
  ["ipv6-icmp type", "--icmpv6-type", 1],
  ...[
    "state",
    "ctstate",
    "ctproto",
    "ctorigsrc",
    "ctorigdst",
    "ctorigsrcport",
    "ctorigdstport",
  ].map((name): Phrase => [name, `--${name}`, 1]),
  ["mark match", "-m mark --mark", 1],
  ["MARK match", "-m mark --mark", 1],
  ["connmark match", "-m connmark --mark", 1],
  ["CONNMARK match", "-m connmark --mark", 1],
  ["ADDRTYPE match", "-m addrtype", 0],
  ["src-type", "--src-type", 1],
  ["dst-type", "--dst-type", 1],
  ["limit-in", "--limit-iface-in", 0],
  ["limit-out", "--limit-iface-out", 0],
  ["match-set", "--match-set", 2],
  ["source IP range", "--src-range", 1],
  ["destination IP range", "--dst-range", 1],
  ["statistic mode", "-m statistic --mode", 1],
  ["probability", "--probability", 1],
  ["every", "--every", 1],
  ["packet", "--packet", 1],
  ["recent: SET", "-m recent --set", 0],
  ["recent: CHECK", "-m recent --rcheck", 0],
  ["recent: UPDATE", "-m recent --update", 0],
  ["seconds:", "--seconds", 1],
  ["hit_count:", "--hitcount", 1],
  ["reap", "--reap", 0],
  ["name:", "--name", 1],
  ["side: source", "--rsource", 0],
  ["mask:", "--mask", 1],
  ["PHYSDEV match", "-m physdev", 0],
  ...["is-bridged", "is-in", "is-out"].map((t): Phrase => [`--physdev-${t}`, `--physdev-${t}`, 0]),
  ["--physdev-in", "--physdev-in", 1],
  ["--physdev-out", "--physdev-out", 1],
  ["rpfilter", "-m rpfilter", 0],
  ...["loose", "validmark", "invert", "accept-local"].map((name): Phrase => [name, `--${name}`, 0]),
  ["ipvs", "-m ipvs --ipvs", 0],
  ...["vaddr", "vport", "vdir", "vmethod"].map((name): Phrase => [name, `-m ipvs --${name}`, 1]),
  ["nfacct-name", "-m nfacct --nfacct-name", 1],
];

const TARGET_PHRASES: readonly Phrase[] = [
  ["reject-with", "--reject-with", 1],
  ["to:", "--to", 1],
  ["redir ports", "--to-ports", 1],
  ["masq ports:", "--to-ports", 1],
  ...["random", "random-fully", "persistent"].map((name): Phrase => [name, `--${name}`, 0]),
  ...["MARK", "CONNMARK"].flatMap((target) => {
    return [
      [`${target} set`, "--set-mark", 1],
      [`${target} xset`, "--set-xmark", 1],
      [`${target} or`, "--or-mark", 1],
      [`${target} and`, "--and-mark", 1],
      [`${target} xor`, "--xor-mark", 1],
    ] as const;
  }),
  ["CONNMARK save", "--save-mark", 0],
  ["CONNMARK restore", "--restore-mark", 0],
  ...["mask", "nfmask", "ctmask"].map((name): Phrase => [name, `--${name}`, 1]),
  ["CT notrack", "--notrack", 0],
  ["NOTRACK", "--notrack", 0],
];

export interface Translation {
  /** The number of listed words that it takes, without its values. */
  readonly length: number;
  readonly saved: readonly string[];
  readonly values: number;
  readonly ofTarget: boolean;
}

const LONGEST_PHRASE = 3;

function translations(phrases: readonly Phrase[], ofTarget: boolean): [string, Translation][] {
  return phrases.map(([listed, saved, values]) => {
    const length = listed.split(" ").length;
    return [listed, { length, saved: saved ? saved.split(" ") : [], values, ofTarget }];
  });
}

const TRANSLATIONS = new Map([
  ...translations(MATCH_PHRASES, false),
  ...translations(TARGET_PHRASES, true),
]);

/** The longest phrase that starts at this word. */
export function translatePhrase(words: readonly string[], at: number): Translation | undefined {
  for (let length = Math.min(LONGEST_PHRASE, words.length - at); length > 0; length--) {
    const found = TRANSLATIONS.get(words.slice(at, at + length).join(" "));
    if (found) return found;
  }
  return undefined;
}
