import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import manifest from "../../../package.json" with { type: "json" };
import { limitsFrom, parseLimit } from "../../runtime/limits.ts";
import { loadRules } from "../../runtime/load-rules.ts";
import { Captures, type ClusterSettings } from "../mcp/captures.ts";
import { openFolders } from "../mcp/folders.ts";
import { addTools, instructionsFor } from "../mcp/tools.ts";

interface McpFlags extends ClusterSettings {
  readonly cluster?: boolean;
  readonly rules?: readonly string[];
  readonly limit?: readonly string[];
}

export async function run(paths: readonly string[], flags: McpFlags): Promise<void> {
  const { context, kubeconfig, namespace, limit = [] } = flags;
  if (!flags.cluster && (context ?? kubeconfig ?? namespace) !== undefined) {
    throw new Error("--context, --kubeconfig and --namespace go with --cluster.");
  }
  if (!flags.cluster && paths.length === 0) {
    throw new Error("Say what may be read: one or more folders, or --cluster.");
  }

  const folders = await openFolders(paths);
  const limits = Object.assign(limitsFrom(process.env), ...limit.map(parseLimit));
  const cluster = flags.cluster ? { context, kubeconfig, namespace } : undefined;
  const captures = new Captures(folders, limits, cluster);

  const server = new McpServer(
    { name: "deadhop", version: manifest.version },
    { instructions: instructionsFor(folders, captures) },
  );
  addTools(server, { folders, captures, limits, rules: await loadRules(flags.rules) });

  // A client ends the server by closing its input, or by a signal.
  process.once("beforeExit", () => captures.close());
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.once(signal, () => captures.close().finally(() => process.kill(process.pid, signal)));
  }
  await server.connect(new StdioServerTransport());
}
