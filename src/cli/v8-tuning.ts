/** V8 renames and drops its flags, so these are set only on the release that they were measured on. */
const MEASURED_RELEASE = "11.3.";

const FOR_ONE_ANALYSIS = [
  // By default, a third of a large analysis goes to optimising code that soon stops running.
  "--interrupt-budget=600000",
  "--max-inlined-bytecode-size-cumulative=100",
  // Most patterns see a few lines, which takes less time than compiling them to machine code.
  "--regexp-tier-up-ticks=1000",
  "--no-regexp-peephole-optimization",
  // The young generation starts at 1 MB, which even a paste fills several times.
  "--semi-space-growth-factor=16",
  // Waking threads to share so short a task costs more than the task.
  "--no-parallel-scavenge",
  // Skipped logs leave dead buffers and little other garbage, so nothing would prompt a collection.
  "--minor-gc-task-trigger=10",
  // Having seen some rules kept, V8 would put those that are only glanced at among the old objects.
  "--no-allocation-site-pretenuring",
];

/** These cost more than they save until an analysis proves to be a long one. */
const FOR_LONG_WORK = ["regexp-optimization", "sparkplug", "minor-gc-task"];
const LONG_AFTER_MS = 100;

/** Node's own modules cannot use their saved bytecode once a flag has changed. */
const NEEDED_MODULES = ["node:fs/promises", "node:os", "node:stream"];

/** Suits V8 to a process that does one analysis and ends. A server is better off without it. */
export function tuneV8(): void {
  if (!process.versions.v8.startsWith(MEASURED_RELEASE)) return;
  for (const name of NEEDED_MODULES) process.getBuiltinModule(name);
  // These getters load what a pipe or a terminal needs.
  void [process.stdout, process.stderr];

  const { setFlagsFromString } = process.getBuiltinModule("node:v8");
  const set = (flags: readonly string[]): void => setFlagsFromString(flags.join(" "));
  set([...FOR_ONE_ANALYSIS, ...FOR_LONG_WORK.map((name) => `--no-${name}`)]);
  setTimeout(() => set(FOR_LONG_WORK.map((name) => `--${name}`)), LONG_AFTER_MS).unref();
}
