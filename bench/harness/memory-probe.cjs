// Preloaded into the process that is measured. Memory peaks just before a collection, so V8's record
// of collections has the true peak, which a timer would miss while the main thread is busy.
const { writeFileSync } = require("node:fs");
const { GCProfiler, getHeapStatistics } = require("node:v8");

const MB = 1e6;
const profiler = new GCProfiler();
profiler.start();

const inUse = ({ heapStatistics }) => heapStatistics.usedHeapSize + heapStatistics.externalMemory;

process.on("exit", () => {
  const last = getHeapStatistics();
  const resident = (process.resourceUsage().maxRSS * 1024) / MB;
  const collections = profiler.stop().statistics;
  const peaks = collections.map(({ beforeGC }) => inUse(beforeGC));

  const heapAndBuffers = Math.max(last.used_heap_size + last.external_memory, ...peaks) / MB;
  writeFileSync(process.env.BENCH_MEMORY_FILE, JSON.stringify({ heapAndBuffers, resident }));
});
