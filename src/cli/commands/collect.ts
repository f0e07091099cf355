import { COLLECT_SCRIPT } from "../../collect/script.ts";
import { type OutputOptions, openOutput } from "../output.ts";

export async function runCollect(flags: OutputOptions): Promise<void> {
  const output = await openOutput(flags);
  await output.write(COLLECT_SCRIPT);
}
