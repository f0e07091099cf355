import { existsSync } from "node:fs";
import { Command, Option } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { addChangeFlags } from "./change-flags.ts";
import { addClusterFlags } from "./cluster-flags.ts";
import {
  addAnalysisFlags,
  addExamples,
  addJudgementFlags,
  addLimitFlag,
  addOutputFlags,
  addRulesFlag,
  formatFlag,
  lazily,
  wholeNumber,
} from "./flags.ts";
import { addMcp, addServe, addToken } from "./server-commands.ts";

const EXIT_STATUSES = `
Exit status:
  0  done
  1  a finding at or above --fail-on
  2  could not do the job`;

const ANSWER_STATUSES = `
Exit status:
  0  it works, or a batch is done
  1  it is blocked, works only partly, or the input does not tell
  2  could not do the job`;

const TRIAL_STATUSES = `
Exit status:
  0  done
  1  a path breaks, an object is refused, or a new finding is at or above --fail-on
  2  could not do the job`;

export function createProgram(name = "deadhop"): Command {
  const program = new Command(name)
    .description(manifest.description)
    .version(manifest.version, "-V, --version", "print the version")
    .helpOption("-h, --help", "print this help")
    .helpCommand("help [command]", "print a command's help")
    .showHelpAfterError("Add --help for the flags and examples.")
    .configureOutput({ outputError: (text, write) => write(rephrase(text)) })
    .exitOverride();

  const commands = [
    addWhy,
    addAnalyze,
    addTrace,
    addTry,
    addDiff,
    addCollect,
    addRules,
    addUpload,
    addMcp,
    addServe,
    addToken,
  ];
  for (const add of commands) add(program);

  addExamples(
    program,
    "deadhop analyze --cluster",
    "deadhop why manifests/ --from deploy:shop/web --to orders:8080",
    "deadhop collect > collect.sh      # then run it on the nodes",
    "deadhop analyze bundle.tar.gz",
    "deadhop trace bundle.tar.gz --from node:n2 --to 10.43.0.1:443",
  );
  return program.addHelpText("after", EXIT_STATUSES);
}

function rephrase(error: string): string {
  const [, word] = /^error: unknown command '(.*)'/.exec(error) ?? [];
  const hint = word && existsSync(word) ? `Did you mean: deadhop analyze ${word}\n` : "";
  return error.replace(/^error:/, "deadhop:") + hint;
}

function addQuestionFlags(command: Command): void {
  command
    .option("--from <from>", "deploy:NAMESPACE/NAME (or sts, ds, job, pod), node:NAME, external:IP")
    .option("--to <to>", "NAME:PORT, a URL, IP:PORT, or svc:NAMESPACE/NAME:PORT (or deploy, ...)")
    .option("--proto <proto>", "tcp (the default), udp or sctp")
    .option("--via <node>", "the node that an outside client reaches");
}

function addBatchFlags(command: Command): void {
  const batch = new Option("--batch <file>", "one JSON request a line; - for standard input");
  command
    .option("--state <number>", "which state, if the report lists several", wholeNumber)
    .addOption(batch.conflicts(["from", "to", "proto", "via"]));
}

function addWhy(program: Command): void {
  const command = program
    .command("why")
    .summary("tell why one end cannot reach another")
    .description("Check each layer between two ends, from manifests, a bundle or a live cluster.")
    .argument("[path...]", "a file, folder or archive, or - for standard input")
    .action(lazily(() => import("./commands/why.ts")));

  addQuestionFlags(command);
  addBatchFlags(command);
  addChangeFlags(command);
  addOutputFlags(command, ["text", "json", "markdown"]);
  addRulesFlag(command);
  addLimitFlag(command);
  addClusterFlags(command, { readsAll: true });
  addExamples(
    command,
    "deadhop why --cluster -n shop --from deploy/web --to orders:8080",
    "deadhop why manifests/ --from deploy:shop/web --to orders:8080",
    "deadhop why dump/ --from pod:shop/web-0 --to svc:data/db:5432",
    "deadhop why dump/ --from external:203.0.113.9 --to https://shop.example.com/cart",
  );
  command.addHelpText("after", ANSWER_STATUSES);
}

function addAnalyze(program: Command): void {
  const command = program
    .command("analyze")
    .summary("find the faults in a capture")
    .description("Find the faults in a capture: a bundle, loose files or a pasted thread.")
    .action(lazily(() => import("./commands/analyze.ts")));

  addAnalysisFlags(command);
  addQuestionFlags(command);
  addRulesFlag(command);
  addClusterFlags(command);
  addExamples(
    command,
    "deadhop analyze --cluster",
    "deadhop analyze bundle.tar.gz",
    "sudo iptables-save | deadhop analyze - --symptom 'NodePorts time out'",
    "deadhop analyze n1.tar.gz n2.tar.gz services.yaml -o reply.md",
    "deadhop analyze dump/ --mute 'local-policy-no-endpoint=by design'",
  );
  command.addHelpText("after", EXIT_STATUSES);
}

function addTrace(program: Command): void {
  const command = program
    .command("trace")
    .summary("follow one packet through a capture")
    .description("Follow one packet through a capture, hop by hop, and its reply.")
    .argument("<path...>", "a file, folder or archive, or - for standard input")
    .option("--from <from>", "node:NAME, pod:NAMESPACE/NAME or external:IP")
    .option("--to <to>", "IP:PORT, svc:NAMESPACE/NAME:PORT, or an IP for icmp")
    .option("--proto <proto>", "tcp (the default), udp, sctp or icmp")
    .option("--via <node>", "the node that an outside client reaches")
    .action(lazily(() => import("./commands/trace.ts")));

  addBatchFlags(command);
  addChangeFlags(command);
  addOutputFlags(command, ["text", "json"]);
  addLimitFlag(command);
  addExamples(
    command,
    "deadhop trace dump/ --from node:n2 --to 10.43.0.1:443",
    "deadhop trace dump/ --from pod:shop/web-0 --to svc:shop/db:5432",
    "deadhop trace dump/ --from external:203.0.113.9 --via n1 --to 10.0.0.1:30080",
    `echo '{"from":"node:n1","to":"10.43.0.1:443"}' | deadhop trace dump/ --batch -`,
  );
}

function addTry(program: Command): void {
  const command = program
    .command("try")
    .summary("tell what a change would break, before it is made")
    .description("Try changes, in order, on the model of a cluster. Nothing is executed.")
    .argument("[path...]", "a file, folder or archive, or - for standard input")
    .option("--state <number>", "which state, if the report lists several", wholeNumber)
    .action(lazily(() => import("./commands/try.ts")));

  addChangeFlags(command);
  addOutputFlags(command, ["text", "json", "markdown"]);
  addJudgementFlags(command);
  addRulesFlag(command);
  addLimitFlag(command);
  addClusterFlags(command, { readsAll: true });
  addExamples(
    command,
    "deadhop try --cluster --apply policy.yaml",
    "deadhop try dump/ --apply policy.yaml",
    "helm template shop ./chart -n shop | deadhop try dump/ --apply -",
    "deadhop try dump/ --delete networkpolicy:shop/deny-all",
    "deadhop try dump/ --run 'kubectl -n shop scale deploy orders --replicas=0'",
  );
  command.addHelpText("after", TRIAL_STATUSES);
}

function addDiff(program: Command): void {
  const command = program
    .command("diff")
    .summary("compare two captures: did the fix work?")
    .description("Compare two captures of a cluster. --fail-on judges new and remaining findings.")
    .argument("<before>", "the earlier file, folder or archive")
    .argument("<after>", "the later one")
    .action(lazily(() => import("./commands/diff.ts")));

  addOutputFlags(command, ["text", "json", "markdown"]);
  addJudgementFlags(command);
  addRulesFlag(command);
  addLimitFlag(command);
  addExamples(
    command,
    "deadhop diff monday.tar.gz tuesday.tar.gz",
    "deadhop diff before/ after/ --fail-on inconclusive   # all must be seen gone",
  );
}

function addCollect(program: Command): void {
  const print = new Option(
    "--print <what>",
    "the script, the ClusterRole for --cluster, or a Troubleshoot spec",
  );
  const command = program
    .command("collect")
    .summary("save a cluster's bundle, or print the script that captures a node")
    .description(
      "With --cluster, save a bundle. Otherwise print the collector: a POSIX shell script that " +
        "captures a node and changes nothing.",
    )
    .option("-o, --output <file>", "write to a file")
    .addOption(print.choices(["script", "role", "troubleshoot"]).conflicts("cluster"))
    .action(lazily(() => import("./commands/collect.ts")));

  addClusterFlags(command, { needsNoInput: true });
  addExamples(
    command,
    "deadhop collect --cluster --nodes n1,n2 -o bundle.tar.gz",
    "deadhop collect -o collect.sh",
    "sudo sh collect.sh              # on a node",
    "sh collect.sh --ssh n1 n2 n3    # several hosts in one bundle",
  );
}

function addRules(program: Command): void {
  const command = program
    .command("rules")
    .summary("list the rules, or explain one")
    .description("List the rules, or explain one: its meaning, its evidence and its fix.")
    .argument("[id]", "a rule's id, as a finding shows it")
    .addOption(formatFlag(["text", "json", "markdown"]))
    .action(lazily(() => import("./commands/rules.ts")));

  addRulesFlag(command);
  addExamples(command, "deadhop rules", "deadhop rules ipvs-node-ip-captured");
}

function addUpload(program: Command): void {
  const command = program
    .command("upload")
    .summary("send a capture to a server, and print its report")
    .description(
      "Send a capture to a server, without the files that would not be read, and print its " +
        "report. The token comes from DEADHOP_TOKEN.",
    )
    .addOption(new Option("--server <url>", "the server's address").env("DEADHOP_SERVER"))
    .option("--customer <name>", "whose cluster it is")
    .option("--cluster-name <name>", "joins it to the cluster's earlier bundles")
    .option("--ticket <ticket>", "the ticket that it belongs to")
    .option("--name <name>", "the bundle's name in the portal")
    .option("--retries <number>", "further tries when the server is busy or away", wholeNumber, 4)
    .option("--timeout <seconds>", "for sending and waiting together", wholeNumber, 1800)
    .action(lazily(() => import("./commands/upload.ts")));

  addAnalysisFlags(command);
  const cluster = "by itself, read the cluster that kubectl points at; a name is --cluster-name";
  addClusterFlags(command, { flag: new Option("--cluster [name]", cluster) });
  addExamples(
    command,
    "deadhop upload --cluster --cluster-name prod --server http://localhost:8787",
    "deadhop upload must-gather/ --server http://localhost:8787",
    "deadhop upload n1.tar.gz n2.tar.gz --customer acme --cluster prod",
  );
}
