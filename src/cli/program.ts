import { Command } from "commander";

export function createProgram(): Command {
  const program = new Command("deadhop").exitOverride();

  program
    .command("analyze")
    .argument("<path...>")
    .option("--format <format>")
    .action(async (paths, options) =>
      (await import("./commands/analyze.ts")).runAnalyze(paths, options),
    );

  program
    .command("trace")
    .argument("<path...>")
    .option("--batch <file>")
    .option("--from <from>")
    .option("--to <to>")
    .option("--via <node>")
    .option("--proto <proto>")
    .option("--format <format>")
    .action(async (paths, options) =>
      (await import("./commands/trace.ts")).runTrace(paths, options),
    );

  return program;
}
