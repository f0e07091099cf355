// usage: node proof.mjs cold CAPTURE, or node proof.mjs warm CAPTURE...
// Prints, for each capture, the CPU seconds of trying its fixes, and if warm, of its whole analysis.
import { analysisSeconds, proofSeconds } from "./in-process.ts";

const [mode, ...folders] = process.argv.slice(2);
const isWarm = mode === "warm";
if (isWarm) for (const folder of folders) await analysisSeconds(folder);

const costs = [];
for (const folder of folders) {
  const proof = await proofSeconds(folder);
  costs.push({ proof, whole: isWarm ? await analysisSeconds(folder) : undefined });
}
console.log(JSON.stringify(costs));
