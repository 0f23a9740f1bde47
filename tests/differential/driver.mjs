// Runs suites through promptfoo's own loader and evaluator, and records when each test passes and when it goes red.
//   node driver.mjs PACKAGE JOBS.json RESULTS.json
// promptfoo runs the scripts in a suite: pass only generated suites.
import fs from 'node:fs';
import { registerHooks } from 'node:module';
import path from 'node:path';
import { pathToFileURL } from 'node:url';

import { SIMULATIONS, createGrader, createResponse, createWitnessSimulation } from './simulations.mjs';

const ERROR = 2; // promptfoo's ResultFailureReason

// The package does not export the loader that its CLI uses, so the exports are added as the bundle is imported.
async function importInternals(packageDirectory) {
  const entry = fs.realpathSync(path.join(packageDirectory, 'dist/src/index.js'));
  const chunks = [...fs.readFileSync(entry, 'utf8').matchAll(/ from "(\.\/.+?)"/g)];
  for (const file of [entry, ...chunks.map(([, name]) => path.resolve(entry, '..', name))]) {
    const code = fs.readFileSync(file, 'utf8');
    const evaluate = [...code.matchAll(/function (evaluate\S*)\(testSuite, evalRecord\b/g)].at(-1)?.[1];
    if (!evaluate || !code.includes('function resolveConfigs(')) continue;
    const names = `resolveConfigs, buildTestsFromSuite, runAssertions, Eval, logger, evaluateSuite: ${evaluate}`;
    const url = pathToFileURL(file).href;
    const patched = { format: 'module', shortCircuit: true, source: `${code}\nexport const internals = {${names}};` };
    registerHooks({
      load: (requestedUrl, context, next) => (requestedUrl === url ? patched : next(requestedUrl, context)),
    });
    return (await import(url)).internals;
  }
  throw new Error('this promptfoo has an unknown bundle layout: adapt importInternals in driver.mjs');
}

const flattenAssertions = (assertions) =>
  (Array.isArray(assertions) ? assertions : []).flatMap((a) =>
    a.type === 'assert-set' ? flattenAssertions(a.assert) : [a],
  );

class SuiteRunner {
  constructor(config, suite) {
    Object.assign(this, { config, suite, tests: promptfoo.buildTestsFromSuite(suite), resolved: [] });
    [suite.defaultTest, ...this.tests]
      .flatMap((test) => flattenAssertions(test.assert))
      .forEach((assertion, n) => {
        assertion.provider = createGrader(assertion, () =>
          this.simulation.grade(n, String(assertion.type).startsWith('not-')),
        );
      });
    for (const target of suite.providers) {
      target.callApi = async (_, { test }) => createResponse(this.simulation, test);
    }
  }

  // Returns an observation for each of the tests that has rows. One red row makes a test red.
  async simulate(simulation, indexes) {
    if (!indexes.length) return [];
    this.simulation = simulation;
    // A test that stores its output is an input of later ones, so it always runs.
    const stores = (test) => test.options?.storeOutputAs || this.suite.defaultTest.options?.storeOutputAs;
    const tests = this.tests.flatMap((test, index) =>
      indexes.includes(index) || stores(test) ? [{ ...test, metadata: { ...test.metadata, index } }] : [],
    );
    const record = new promptfoo.Eval(this.config);
    record.addResult = async (row) => record.results.push(row); // skips serializing each row for the database
    await promptfoo.evaluateSuite({ ...this.suite, scenarios: undefined, tests }, record, { silent: true });
    // The evaluator has merged `defaultTest` into our copies.
    for (const test of tests) this.resolved[test.metadata.index] ??= test;
    const rowsByIndex = Map.groupBy(record.results, (row) => row.testCase.metadata.index);
    return indexes
      .filter((index) => rowsByIndex.has(index))
      .map((index) => {
        const failedRow = rowsByIndex.get(index).find((row) => !row.success);
        const reason =
          failedRow && `${failedRow.failureReason === ERROR ? 'error' : 'fail'}: ${failedRow.error}`.slice(0, 200);
        return [index, { output: simulation.output(this.resolved[index]), graders: simulation.name, reason }];
      });
  }
}

// The indexes of the assertions that can fail, while all the others score 1, and leave the test green.
async function findMaskedIndexes({ assert, threshold }) {
  const withFixedResult = (assertion, pass) =>
    assertion.type === 'assert-set'
      ? { ...assertion, assert: assertion.assert.map((member) => withFixedResult(member, pass)) }
      : { type: 'javascript', value: `${pass}`, weight: assertion.weight };
  const results = await Promise.all(
    assert.map((_, failing) =>
      promptfoo.runAssertions({
        test: { threshold, assert: assert.map((assertion, n) => withFixedResult(assertion, n !== failing)) },
        providerResponse: { output: 'text' },
      }),
    ),
  );
  return results.flatMap(({ pass }, index) => (pass ? [index] : []));
}

async function observeSuite({ config: file, witnesses }) {
  const { config, testSuite } = await promptfoo.resolveConfigs({ config: [file] }, {});
  const runner = new SuiteRunner(config, testSuite);
  const indexes = [...runner.tests.keys()];
  const observations = indexes.map(() => ({}));
  const getTypes = (index) => flattenAssertions(runner.resolved[index]?.assert).map((assertion) => assertion.type);
  for (const simulation of SIMULATIONS) {
    const undecided = indexes.filter(
      (index) => !(observations[index].pass && observations[index].red) && simulation.appliesTo(getTypes(index)),
    );
    for (const [index, observation] of await runner.simulate(simulation, undecided)) {
      const kind = !observation.reason
        ? 'pass'
        : !observation.output.trim()
          ? 'blank'
          : simulation.flagged
            ? 'flagged'
            : 'red';
      observations[index][kind] ??= observation;
    }
  }
  const witnessed = indexes.filter((index) => typeof witnesses[index] === 'string');
  const simulation = createWitnessSimulation((test) => witnesses[test.metadata.index] ?? 'text');
  for (const [index, observation] of await runner.simulate(simulation, witnessed))
    observations[index].witness = observation;
  return Promise.all(
    runner.resolved.map(async (test, index) => ({
      description: test.description?.toString() ?? null,
      assertions: test.assert.map((assertion) => assertion.type),
      masked: test.assertScoringFunction ? null : await findMaskedIndexes(test),
      observations: observations[index],
      definition: JSON.stringify(test, (key, value) => (key === 'provider' || key === 'metadata' ? undefined : value)),
    })),
  );
}

const [packageDirectory, jobsFile, resultsFile] = process.argv.slice(2);
globalThis.fetch = async () => new Response(null, { status: 503 }); // promptfoo reports usage even when told not to
const promptfoo = await importInternals(packageDirectory);
for (const level of ['debug', 'info', 'warn', 'error']) promptfoo.logger[level] = () => {};
const results = [];
for (const job of JSON.parse(fs.readFileSync(jobsFile, 'utf8'))) {
  results.push(
    await observeSuite(job).then(
      (tests) => ({ tests }),
      (error) => ({ fatal: error.message.slice(0, 300) }),
    ),
  );
}
fs.writeFileSync(resultsFile, JSON.stringify(results));
process.exit(0); // promptfoo leaves timers running
