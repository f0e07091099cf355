import { type Command, Option } from "commander";
import { connectionOptions } from "./cluster-flags.ts";
import { addExamples, addLimitFlag, addRulesFlag, lazily } from "./flags.ts";

// These flags have no defaults here, since the server falls back on its environment variables.

function dataFlag(): Option {
  return new Option(
    "--data <dir>",
    "the database and uploads (default: ./data, env: DEADHOP_DATA)",
  );
}

export function addServe(program: Command): void {
  const command = program
    .command("serve")
    .summary("run the API and the portal")
    .description("Run the API and the portal, on SQLite and local files. It migrates by itself.")
    .option("--port <port>", "0 for any (default: 8787, env: DEADHOP_PORT)")
    .option(
      "--host <address>",
      "beyond loopback it needs a token (default: 127.0.0.1, env: DEADHOP_HOST)",
    )
    .addOption(dataFlag())
    .action(lazily(() => import("./commands/serve.ts")));

  addRulesFlag(command);
  addExamples(command, "deadhop serve", "deadhop serve --host 0.0.0.0 --data /var/lib/deadhop");
}

export function addToken(program: Command): void {
  const load = (): Promise<typeof import("./commands/token.ts")> => import("./commands/token.ts");
  const scope = new Option("--scope <scope>", "triage by default, or upload if it is tied");
  const token = program.command("token").description("create, list and revoke a server's tokens");

  const create = token
    .command("create")
    .description("create a token and print it, this once")
    .argument("<name>", "who or what holds it")
    .addOption(scope.choices(["upload", "triage", "admin"]))
    .option("--customer <name>", "tie an upload token to a customer")
    .option("--cluster <name>", "tie an upload token to a cluster")
    .addOption(dataFlag())
    .action(async (name, flags) => (await load()).runTokenCreate(name, flags));

  const list = token
    .command("list")
    .description("list the tokens, without their secrets")
    .addOption(dataFlag())
    .action(async (flags) => (await load()).runTokenList(flags));

  const revoke = token
    .command("revoke")
    .description("revoke a token")
    .argument("<name>", "its name or id")
    .addOption(dataFlag())
    .action(async (name, flags) => (await load()).runTokenRevoke(name, flags));

  const creating = [
    "deadhop token create ops --scope admin",
    "deadhop token create acme-prod --customer acme --cluster prod",
  ];
  addExamples(token, ...creating, "deadhop token revoke acme-prod");
  addExamples(create, ...creating);
  addExamples(list, "deadhop token list --data /var/lib/deadhop");
  addExamples(revoke, "deadhop token revoke acme-prod");
}

export function addMcp(program: Command): void {
  const command = program
    .command("mcp")
    .summary("serve an agent, by the Model Context Protocol")
    .description("Serve an agent over standard input and output. It only reads.")
    .argument("[folder...]", "the only places where it reads captures and manifests")
    .option("--cluster", "let it also read the cluster that kubectl points at")
    .action(lazily(() => import("./commands/mcp.ts")));

  for (const option of connectionOptions()) command.addOption(option);
  addRulesFlag(command);
  addLimitFlag(command);
  addExamples(command, "deadhop mcp ~/captures", "deadhop mcp deploy/ --cluster --context staging");
}
