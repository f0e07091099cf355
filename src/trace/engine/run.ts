import { cite, type Located } from "../../model/facts/source.ts";
import type { Host, Snapshot } from "../../model/snapshot/snapshot.ts";
import { formatIp } from "../../net/ip.ts";
import { protocolName } from "../../net/protocol.ts";
import type { Hop, Step, StepKind, Stop, StopCause } from "../types.ts";
import type { Dataplane } from "./dataplane.ts";
import { hasPorts, type Packet, protocolOf, sourceOf } from "./packet.ts";
import { type Place, placeName } from "./place.ts";

type Evidence = readonly (Located | undefined)[];

/** Something that the capture does not settle, and the step at which it came up. */
export interface Uncertainty {
  readonly reason: string;
  readonly step: Step;
  readonly stop: Stop;
}

export interface Question {
  /** What is not known, as a sentence. */
  readonly reason: string;
  readonly evidence?: Evidence;
  /** By default "not-captured". */
  readonly cause?: "not-modelled";
}

/** The kernel's own choice among `options`, or a doubt, where option 0 is the usual case. */
export interface Fork {
  readonly options: number;
  readonly taken: number;
  readonly doubt?: Uncertainty;
}

export interface Failure {
  readonly kind: StepKind;
  readonly cause: StopCause;
  readonly text: string;
  readonly evidence?: Evidence;
  readonly where?: Pick<Stop, "hook" | "chain" | "device">;
  /** What is sent back: "reset", or an ICMP error's name. Otherwise the packet is lost silently. */
  readonly answer?: { readonly from: Place; readonly error: string };
  /** A reset goes straight back the way that the packet came, and nothing translates it. */
  readonly resetsDirectly?: boolean;
  /** The sender's own system call fails. */
  readonly immediate?: boolean;
}

export function answerFrom(host: Host, error: string): Failure["answer"] {
  return { from: { kind: "node", host }, error };
}

/** Thrown where a packet ends. Not an Error, since a stack trace would cost more than the trace. */
export class Halt {
  readonly failure: Failure;
  readonly packet: Packet;
  readonly step: Step;
  readonly stop: Stop;

  constructor(failure: Failure, packet: Packet, step: Step, stop: Stop) {
    this.failure = failure;
    this.packet = packet;
    this.step = step;
    this.stop = stop;
  }
}

/** What all the passes of one conversation have in common. */
export interface Conditions {
  readonly origin: Place;
  readonly dataplane: Dataplane;
  /** Only policies refuse packets, to see what they would do if no other filter came first. */
  readonly onlyPolicies?: boolean;
}

/**
 * One pass of a conversation through the cluster. The dataplane is straight-line code that asks
 * the run at each fork; `explore` then repeats the pass with other answers.
 */
export class Run {
  readonly snapshot: Snapshot;
  readonly origin: Place;
  readonly dataplane: Dataplane;
  readonly onlyPolicies: boolean;
  readonly hops: Hop[] = [];
  readonly reply: Hop[] = [];
  readonly forks: Fork[] = [];
  readonly gaps: Uncertainty[] = [];
  readonly assumptions: string[] = [];
  /** The packet being followed: the outer one, inside a tunnel. */
  packet: Packet;
  onReply = false;
  inTunnel = false;
  sticky = false;
  mtu: number | undefined;

  readonly #script: readonly number[];
  readonly #answers = new Map<string, number>();
  #steps: Step[] = [];
  #here = "";

  constructor(
    snapshot: Snapshot,
    conditions: Conditions,
    packet: Packet,
    script: readonly number[],
  ) {
    this.snapshot = snapshot;
    this.origin = conditions.origin;
    this.dataplane = conditions.dataplane;
    this.onlyPolicies = conditions.onlyPolicies ?? false;
    this.packet = packet;
    this.#script = script;
  }

  enter(place: Place): void {
    this.#steps = [];
    this.#here = placeName(place);
    const hop = { place: place.kind, name: this.#here, steps: this.#steps };
    (this.onReply ? this.reply : this.hops).push(hop);
  }

  step(kind: StepKind, text: string, evidence: Evidence = []): Step {
    const step = { kind, text, evidence: citations(evidence) };
    this.#steps.push(step);
    return step;
  }

  /** A step that changes nothing. */
  aside(kind: StepKind, text: string, evidence: Evidence = []): Step {
    const step = { kind, text, evidence: citations(evidence), minor: true };
    this.#steps.push(step);
    return step;
  }

  /** The line behind the latest step of the reply that changed something. */
  lastEvidence(): Located | undefined {
    const steps = this.reply.flatMap((hop) => hop.steps);
    return steps.findLast((step) => !step.minor && step.evidence.length > 0)?.evidence[0];
  }

  /** Records something that was not captured and is taken as normal. */
  assume(text: string): void {
    this.assumptions.push(text);
  }

  limitMtu(mtu: number | undefined): void {
    if (mtu !== undefined) this.mtu = Math.min(mtu, this.mtu ?? mtu);
  }

  /** One of the options that the kernel chooses among. Under one `key` it chooses alike. */
  pick<T>(options: readonly T[], key?: string): T | undefined {
    if (options.length < 2) return options[0];
    if (key === undefined) return options[this.#choose(options.length)];

    const taken = this.#answers.get(key) ?? this.#choose(options.length);
    this.#answers.set(key, taken);
    return options[taken];
  }

  /** True for the usual case, false for the other. The result is unknown if the two end apart. */
  doubt(kind: StepKind, question: Question, key: string = question.reason): boolean {
    const taken = this.#answers.get(key) ?? this.#choose(2, this.#uncertainty(kind, question));
    this.#answers.set(key, taken);
    return taken === 0;
  }

  /** Makes the result unknown, for lack of input. The run goes on with what was captured. */
  gap(kind: StepKind, question: Question): void {
    if (this.gaps.some((gap) => gap.reason === question.reason)) return;
    this.gaps.push(this.#uncertainty(kind, question));
  }

  /** Makes the result unknown, and ends the run. */
  giveUp(kind: StepKind, question: Question): never {
    // After an earlier gap this one does not decide, but it still tells why the path ends here.
    const isLater = this.gaps.length > 0;
    const step = isLater ? this.step(kind, question.reason, question.evidence) : undefined;
    const gap = this.#uncertainty(kind, question, step);
    this.gaps.push(gap);
    const failure = { kind, cause: gap.stop.cause, text: gap.reason };
    throw new Halt(failure, this.packet, gap.step, gap.stop);
  }

  fail(failure: Failure): never {
    const step = this.step(failure.kind, failure.text, failure.evidence);
    throw new Halt(failure, this.packet, step, this.#stop(failure.cause, failure.where));
  }

  #choose(options: number, doubt?: Uncertainty): number {
    const taken = this.#script[this.forks.length] ?? 0;
    this.forks.push({ options, taken, doubt });
    return taken;
  }

  #uncertainty(kind: StepKind, { reason, evidence, cause }: Question, shown?: Step): Uncertainty {
    const step = shown ?? this.aside(kind, reason, evidence);
    return { reason, step, stop: this.#stop(cause ?? "not-captured") };
  }

  #stop(cause: StopCause, where?: Failure["where"]): Stop {
    const protocol = protocolOf(this.packet);
    const { to } = this.packet.flow;
    const packet = {
      protocol: protocolName(protocol),
      source: formatIp(sourceOf(this.packet)),
      destination: formatIp(to.ip),
      port: hasPorts(protocol) ? to.port : undefined,
    };
    const { onReply, inTunnel } = this;
    return { cause, at: this.#here, onReply, inTunnel, packet, ...where };
  }
}

function citations(evidence: Evidence): Step["evidence"] {
  return evidence.filter((fact) => fact !== undefined).map((fact) => cite(fact));
}
