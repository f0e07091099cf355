/** V8 renames and drops its flags, so these are set only on the release that they were measured on. */
const MEASURED_RELEASE = "11.3.";

const FLAGS = [
  // By default, a third of a large analysis goes to optimising code that soon stops running.
  "--interrupt-budget=600000",
  "--max-inlined-bytecode-size-cumulative=100",
  // Most patterns see a few lines, which takes less time than compiling them well.
  "--regexp-tier-up-ticks=100",
  "--no-regexp-peephole-optimization",
  // Skipped logs leave dead buffers and little other garbage, so nothing would prompt a collection.
  "--minor-gc-task-trigger=10",
  // Having seen kept rules, V8 would put every rule that is only glanced at among the old objects.
  "--no-allocation-site-pretenuring",
];

/**
 * Suits V8 to a process that does one analysis and ends. Call it after the imports: a module that
 * is loaded later cannot use its saved bytecode.
 */
export function tuneForOneAnalysis(): void {
  if (!process.versions.v8.startsWith(MEASURED_RELEASE)) return;
  process.getBuiltinModule("node:v8").setFlagsFromString(FLAGS.join(" "));
}
