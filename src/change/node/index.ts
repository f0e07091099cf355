import type { NodeOperation } from "../../model/platform/operation.ts";
import { baseName, isOperator, scanWords } from "../../parse/command-line.ts";
import type { Simulation } from "../simulation.ts";
import { ChangeError, type ChangeOf } from "../types.ts";
import { ip } from "./ip/index.ts";
import { bridge } from "./ip/neighbours.ts";
import { iptables } from "./iptables.ts";
import { ipvsadm } from "./ipvsadm.ts";
import { conntrack, echo, ethtool, modprobe, sysctl } from "./kernel.ts";
import { Machine, NotModelled, type Program, WouldFail } from "./machine.ts";
import { firewallCmd, ufw } from "./managers.ts";
import { nft } from "./nft.ts";

const PROGRAMS = new Map<string, Program>([
  ...Object.entries({ bridge, conntrack, echo, ethtool, ip, ipvsadm, modprobe, nft, sysctl, ufw }),
  ["firewall-cmd", firewallCmd],
  ["printf", echo],
  // It chooses among programs, and leaves the kernel as it is.
  ["update-alternatives", () => {}],
  ["rmmod", (machine, words, name) => modprobe(machine, ["-r", ...words], name)],
  ...["iptables", "ip6tables"].flatMap((name) => {
    return ["", "-legacy", "-nft"].map((backend): [string, Program] => [name + backend, iptables]);
  }),
]);

type Ending = "succeeded" | "failed" | "unknown";

interface Statement {
  /** The operator before it. */
  readonly after: string;
  readonly words: string[];
}

/** Edits one host's facts as a line of shell would change the host. Nothing is executed. */
export function runOnNode(simulation: Simulation, change: ChangeOf<"node-command">): void {
  const { at, node, command } = change;
  const host = simulation.snapshot.host(node);
  if (!host) {
    const known = simulation.snapshot.hosts.slice(0, 10).map(({ name }) => name);
    throw new ChangeError(`The capture has no node ${node}. It has: ${known.join(", ")}.`);
  }
  const statements = typeof command === "string" ? statementsOf(command) : command.map(statementOf);
  const reach = { nodes: [host.name] };
  const isPiped = statements.some(({ after }) => after === "|");
  if (typeof command === "string" && (isPiped || /[$`]/.test(command))) {
    const why = "pipes, variables and substitutions are not followed";
    simulation.cannotModel(at, `On ${host.name}, \`${command}\` is not modelled: ${why}.`, reach);
    return;
  }

  let last: Ending = "succeeded";
  for (const { after, words } of statements) {
    const named = `On ${host.name}, \`${words.join(" ")}\``;
    if ((after === "&&" && last === "failed") || (after === "||" && last === "succeeded")) {
      simulation.changesNothing(at, `${named} would not run: the command before it ${last}.`);
    } else if (after === "||" && last === "unknown") {
      simulation.cannotModel(at, `${named} runs only if the command before it fails.`, reach);
    } else {
      if (after === "&&" && last === "unknown")
        simulation.assume(`${named} runs: the command before it succeeds.`);
      last = runStatement(new Machine(simulation, host, at), words, named, change);
    }
  }
}

function statementOf({ argv, into }: NodeOperation): Statement {
  return { after: "&&", words: into ? [...argv, ">", into] : [...argv] };
}

function statementsOf(command: string): Statement[] {
  const { words, open } = scanWords(command);
  if (open) throw new ChangeError(`A quote is left open in: ${command}`);

  const statements: Statement[] = [{ after: ";", words: [] }];
  for (const { text, offset } of words) {
    // A quoted or escaped `;`, as nft needs it, is an argument.
    const isBare = command.startsWith(text, offset);
    const beginsLine = /[^\\]\n\s*$/.test(command.slice(0, offset));
    if (isBare && isOperator(text)) statements.push({ after: text, words: [] });
    else if (beginsLine && statements.at(-1)?.words.length)
      statements.push({ after: ";", words: [text] });
    else statements.at(-1)?.words.push(text);
  }
  const given = statements.filter((statement) => statement.words.length > 0);
  if (given.length === 0) throw new ChangeError("The command is empty.");
  return given;
}

function runStatement(
  machine: Machine,
  words: readonly string[],
  named: string,
  { at }: ChangeOf<"node-command">,
): Ending {
  const { simulation, host } = machine;
  const [path = "", ...rest] = words[0] === "sudo" ? words.slice(1) : words;
  const name = baseName(path);
  try {
    const program = PROGRAMS.get(name);
    if (!program) throw new NotModelled(`${name} is not a program that deadhop knows`);
    program(machine, rest, name);
    if (!machine.edited)
      simulation.changesNothing(at, `${named} changes nothing that is in force.`);
    return "succeeded";
  } catch (error) {
    if (error instanceof WouldFail) {
      simulation.refuse(at, `${named} would fail: ${error.message}.`);
      return "failed";
    }
    if (!(error instanceof NotModelled)) throw error;
    simulation.cannotModel(at, `${named} is not modelled: ${error.message}.`, {
      nodes: [host.name],
    });
    return "unknown";
  }
}
