import { indexBy } from "../../base/collections.ts";
import { hostsAt } from "../../model/query/addresses.ts";
import { derived, type Host, type Snapshot } from "../../model/snapshot/snapshot.ts";
import { formatIp, type Ip } from "../../net/ip.ts";
import { contains, overlaps } from "../../net/prefix.ts";
import { addressesOn, cardAddresses, devicesAreWhole, isCaptured } from "../devices.ts";
import { sourceOf } from "../engine/packet.ts";
import type { Run } from "../engine/run.ts";
import type { Heading } from "../routing/heading.ts";
import { addressTowards } from "../routing/source-address.ts";
import { sourceFailure } from "../routing/source-check.ts";
import { localRoute } from "../routing/tables.ts";
import { expectedListener } from "../services.ts";
import { deviceSetting } from "../settings.ts";
import { cachedNeighbour, neighbourEntry, resolutionName, unanswered } from "./arp.ts";
import { beyondCapture, uncapturedNode } from "./beyond.ts";
import type { Arrival, Next } from "./next.ts";

/** An ARP request or neighbour solicitation. */
interface Inquiry {
  readonly run: Run;
  readonly host: Host;
  readonly heading: Heading;
  readonly ip: Ip;
}

const cardsByMac = derived((snapshot: Snapshot) => {
  return indexBy(snapshot.hosts, (host) => {
    return cardAddresses(host).flatMap(({ device }) => host.link(device)?.mac ?? []);
  });
});

/** Finds the machine that takes a frame for the next hop on an ordinary network. */
export function crossNetwork(run: Run, host: Host, heading: Heading, ip: Ip): Next {
  const inquiry = { run, host, heading, ip };
  const { device } = heading;
  const link = host.link(device);
  if (link?.carrier === false) {
    const why = `${device} has no carrier`;
    return unanswered(run, { host, device, ip, why, evidence: [link] });
  }
  if (run.origin.kind === "external" && run.origin.ip === ip) return run.origin;

  const peer = remembered(inquiry) ?? ask(inquiry);
  if (!peer) return nobodyCaptured(inquiry);

  const text = `Leaves by ${device} for ${peer.host.name}, which answers for ${formatIp(ip)}.`;
  run.step("leave", text, [localRoute(peer.host, ip) ?? cachedNeighbour(host, device, ip)]);
  return peer;
}

function remembered(inquiry: Inquiry): Arrival | undefined {
  const { run, host, heading, ip } = inquiry;
  const mac = cachedNeighbour(host, heading.device, ip)?.mac;
  if (!mac) return undefined;

  // Some clouds answer ARP themselves, with a hardware address that is no machine's.
  const owner = cardsByMac(run.snapshot).get(mac)?.at(-1) ?? hostsAt(run.snapshot, ip)[0]?.host;
  return owner && owner !== host ? ingressOf(inquiry, owner) : undefined;
}

/** The peer's device on the sender's network. Cards in one subnet are taken to share a wire. */
function ingressOf({ host, heading, ip }: Inquiry, peer: Host): Arrival | undefined {
  const subnets = addressesOn(host, heading.device);
  const cards = cardAddresses(peer);
  const card =
    cards.find((address) =>
      subnets.some((own) => own.scope !== "link" && overlaps(own, address)),
    ) ?? cards.find((address) => address.ip === ip && !subnets.some((own) => contains(own, ip)));
  return card && { kind: "arrival", host: peer, device: card.device };
}

function ask(inquiry: Inquiry): Arrival | undefined {
  const { run, host, heading, ip } = inquiry;
  const holders = run.snapshot.hosts
    .filter((peer) => peer !== host && localRoute(peer, ip))
    .flatMap((peer) => ingressOf(inquiry, peer) ?? [])
    .filter((peer) => speaksFor(peer, ip));
  if (holders.length === 0) return undefined;

  const source = askingAddress(inquiry) ?? sourceOf(run.packet);
  const refusals = holders.map((peer) => {
    return sourceFailure(run, peer.host, { source, destination: ip, inInterface: peer.device });
  });
  const answering = holders.filter((_, position) => !refusals[position]);
  const peer = run.pick(answering, `${host.name} asks for ${ip}`);
  if (peer) return peer;

  const owner = hostsAt(run.snapshot, ip).find((holder) => !isCaptured(holder.host));
  if (owner) return undefined;
  const [refusal] = refusals;
  const [refuser] = holders;
  if (refuser && mayHaveOverheard(inquiry, refuser.host)) return refuser;

  const asker = formatIp(source);
  const why =
    refusal?.cause === "martian"
      ? `${holders[0]?.host.name} ignores the request, because it holds the asker's address ${asker} itself`
      : `${holders[0]?.host.name} ignores the request, because its reverse-path filter rejects ${asker}`;
  const evidence = refusal?.evidence ?? [];
  return unanswered(run, { host, device: heading.device, ip, why, evidence });
}

/** A host also learns a neighbour from that neighbour's own requests, so this is a race. */
function mayHaveOverheard({ run, host, ip }: Inquiry, peer: Host): boolean {
  // A peer that holds this host's address itself asks for it only as a gateway.
  const own = cardAddresses(host).map((card) => card.ip);
  const route = peer.facts("route").find(({ nextHops }) => {
    return nextHops.some(({ via }) => via !== undefined && own.includes(via));
  });
  if (!route && own.some((address) => localRoute(peer, address))) return false;

  const reason = `${peer.name} ignores ARP requests from ${host.name}, which knows the hardware address of ${formatIp(ip)} only for a while after each request of ${peer.name}'s own. The result depends on timing.`;
  return !run.doubt("neighbour", { reason, evidence: [route], cause: "not-modelled" });
}

/** By default a host answers ARP for all of its addresses, on whichever device they are. */
function speaksFor({ host, device }: Arrival, ip: Ip): boolean {
  if (addressesOn(host, device).some((address) => address.ip === ip)) return true;
  const ignore = deviceSetting(host, device, "arp_ignore");
  return typeof ip === "number" && ignore.value === 0 && ignore.at !== undefined;
}

function askingAddress({ run, host, heading, ip }: Inquiry): Ip | undefined {
  const source = sourceOf(run.packet);
  const announcesAny = deviceSetting(host, heading.device, "arp_announce").value === 0;
  if (announcesAny && localRoute(host, source)) return source;
  return addressTowards(run, host, heading, ip, true)?.value;
}

function nobodyCaptured({ run, host, heading, ip }: Inquiry): Next {
  const { device } = heading;
  const owners = hostsAt(run.snapshot, ip);
  const other = owners.find((owner) => owner.host !== host);
  if (other && !(isCaptured(other.host) && devicesAreWhole(other.host))) {
    const vouchedFor = expectedListener(run.snapshot, other.host, run.packet.flow.to);
    if (other.host.node?.ready?.value !== false || vouchedFor)
      return uncapturedNode(run, other.host);
    run.assume(`${other.host.name}, which is not Ready and was not captured, is switched off.`);
    const why = `its node, ${other.host.name}, is not Ready`;
    return unanswered(run, { host, device, ip, why, evidence: [other.host.node.ready] });
  }

  const own = localRoute(host, ip);
  if (own && !other) {
    const why = "it is this host's own address";
    return unanswered(run, { host, device, ip, why, evidence: [own] });
  }
  const entry = neighbourEntry(host, device, ip);
  if (entry?.state === "failed" || entry?.state === "incomplete") {
    const why = `${resolutionName(ip)} for it had already failed when the capture was made`;
    return unanswered(run, { host, device, ip, why, evidence: [entry] });
  }
  return beyondCapture(run, host, heading);
}
