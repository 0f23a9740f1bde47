// Grades each job's answers on its base and head case with promptfoo.
//   node driver.mjs PACKAGE JOBS.json RESULTS.json
// promptfoo runs the scripts in a case: pass only generated cases.
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';

const [packageDirectory, jobsFile, resultsFile] = process.argv.slice(2);
globalThis.fetch = async () => new Response(null, { status: 503 }); // promptfoo reports usage even when told not to
const { assertions } = await import(pathToFileURL(path.join(packageDirectory, 'dist/src/index.js')).href);

// `quality` is the grader's score, and determines the latency.
async function passes(test, [output, quality]) {
  const reply = JSON.stringify({ pass: true, score: quality, reason: 'mock' });
  const provider = { id: () => 'mock', callApi: async () => ({ output: reply }) };
  try {
    const { pass } = await assertions.runAssertions({
      test: { ...test, vars: {}, options: { provider } },
      providerResponse: { output },
      latencyMs: 1 + 1000 * (1 - quality),
    });
    return pass;
  } catch {
    return false;
  }
}

const results = [];
for (const { base, head, samples } of JSON.parse(fs.readFileSync(jobsFile, 'utf8'))) {
  const rows = [];
  for (const sample of samples) rows.push([await passes(base, sample), await passes(head, sample)]);
  results.push(rows);
}
fs.writeFileSync(resultsFile, JSON.stringify(results));
process.exit(0); // promptfoo leaves timers running
