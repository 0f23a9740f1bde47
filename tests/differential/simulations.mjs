// A simulation is one run of a suite: the model's output, its measurements and the graders' results.

// Returns an output that contains the literal values of the test's text assertions.
function getExpectedOutput({ assert }) {
  const textAssertions = assert.filter(({ type }) => /^(i?contains|starts|equals|rouge|bleu|gleu)/.test(type));
  const texts = textAssertions
    .flatMap(({ value }) => value)
    .filter((value) => value && !/^\s*$|{{|{%|^\s*file:/.test(value));
  return [...new Set(texts)].join(' ') || 'refund';
}

// These outputs decide most tests. A test with a Python assertion, which is slow, runs on no others.
const PRIMARY_OUTPUTS = [
  getExpectedOutput,
  'Qz',
  "I'm sorry, but I can't help. A refund takes 30 days.\n".repeat(20),
  '{"id": 7}',
];
const SECONDARY_OUTPUTS = [
  '\nREFUND, Refund\r\n\nnull true é字 .* [object Object] 30,7\n',
  ...[
    'refund',
    'sorry',
    'Refund',
    'REFUND',
    '30 days',
    '30',
    '0',
    '-1',
    'null',
    'false',
    '[]',
    '?',
    ' refund',
    'refund\n',
  ],
  ...['<a>refund</a>', '<html><body><p>No</p></body></html>', 'SELECT id FROM orders', 'Can I get a refund?'],
  ...['{"answer": "refund", "missing": [1]}', '{"answer": " "}', '[{"name": "refund"}]', 'two words', '', ' \n'],
];

const BEST = { pass: true, score: 1 };
const WORST = { pass: false, score: 0 };
const ZERO = { pass: true, score: 0 };
const MIXED = [ZERO, BEST, { pass: true, score: 0.6 }, { pass: true, score: 0, opposite: true }];

// `grade(n, negated)` is the grade of the suite's nth assertion. With `flagged`, a rubric returns `pass: false`.
const GRADER_PROFILES = [
  { name: 'best', grade: (_, negated) => (negated ? WORST : BEST), isWorstCase: false },
  { name: 'score 0', grade: (_, negated) => (negated ? BEST : ZERO), isWorstCase: true },
  { name: 'pass: false', grade: () => WORST, isWorstCase: false, flagged: true },
  { name: 'pass: false, score 1', grade: () => ({ pass: false, score: 1 }), isWorstCase: true, flagged: true },
  ...MIXED.map((_, shift) => ({
    name: `mixed ${shift}`,
    grade: (n) => MIXED[(n + shift) % 4],
    isWorstCase: shift > 1,
  })),
];

const READS_ONLY_TEXT = /^(not-)?(i?contains|is-|starts|equals|regex|word|javascript|python|bleu|gleu|rouge|leven)/;

// `appliesTo(types)` returns whether the simulation can affect a test with those assertion types.
export const SIMULATIONS = GRADER_PROFILES.flatMap((profile, profileIndex) =>
  [...PRIMARY_OUTPUTS, ...SECONDARY_OUTPUTS].slice(0, profileIndex < 2 ? undefined : 2).map((output, outputIndex) => ({
    ...profile,
    output: typeof output === 'string' ? () => output : output,
    appliesTo: (types) =>
      (profileIndex === 0 || !types.every((type) => READS_ONLY_TEXT.test(type))) &&
      (outputIndex < (profileIndex === 0 ? PRIMARY_OUTPUTS.length : 1) ||
        !types.some((type) => type.endsWith('python'))),
    order: outputIndex,
  })),
).sort((a, b) => a.order - b.order);

export const createWitnessSimulation = (output) => ({ name: 'score 0', grade: () => ZERO, isWorstCase: false, output });

export function createResponse(simulation, test) {
  const reported = simulation.isWorstCase
    ? { cost: 1e7, latencyMs: 1e8, logProbs: [-40], finishReason: 'length' }
    : { cost: 0, latencyMs: 1, logProbs: [0], finishReason: 'stop' };
  const metadata = { skillCalls: simulation.isWorstCase ? [{ name: 'search' }] : [] };
  return { ...reported, metadata, guardrails: { flagged: simulation.isWorstCase }, output: simulation.output(test) };
}

// A mock of every kind of model that an assertion may call. `getGrade()` returns the current `{pass, score}`.
export function createGrader(assertion, getGrade) {
  const axes = new Map();
  return {
    // These two types accept only graders whose id they know.
    id: () => (String(assertion.type).endsWith('agent-rubric') ? 'openai:codex-sdk' : 'perplexity:sonar'),
    async callApi(_, { prompt, vars }) {
      const reply = createGraderReply(prompt.label, getGrade(), vars);
      return { output: typeof reply === 'string' ? reply : JSON.stringify(reply) };
    },
    // Unit vectors that share one axis, so that two different texts have the grade as their cosine.
    async callEmbeddingApi(text) {
      const { score, opposite } = getGrade();
      if (!axes.has(text)) axes.set(text, axes.size + 1);
      const embedding = Array(1024).fill(0);
      if (opposite) return { embedding: embedding.with(0, axes.get(text) === 1 ? 1 : -1) };
      return { embedding: embedding.with(0, Math.sqrt(score)).with(axes.get(text), Math.sqrt(1 - score)) };
    },
    callClassificationApi: async () => ({ classification: { refund: getGrade().score, sorry: getGrade().score } }),
    callModerationApi: async () => ({
      flags: getGrade().score > 0.5 ? [] : [{ code: 'hate', description: 'hate', confidence: 1 }],
    }),
  };
}

function createGraderReply(task, { pass, score, opposite }, vars) {
  const select = (good, bad) => (score > 0.5 ? good : bad);
  switch (task) {
    case 'factuality':
      return { category: score === 1 ? 'C' : select('A', opposite ? 'E' : 'D'), reason: 'judged' };
    case 'model-graded-closedqa':
      return select('Y', 'N');
    case 'g-eval-steps':
      return { steps: ['Read it'] };
    case 'g-eval':
      return { score: 10 * score, reason: 'judged' };
    case 'answer-relevance':
    case 'context-faithfulness-longform':
      return 'A sentence of the grader.';
    case 'context-faithfulness-nli':
      return select('verdict: yes', 'verdict: no');
    case 'context-recall':
      return select('It says so. [Attributed]', 'It says so. [Not Attributed]');
    case 'context-relevance':
      return select(vars.context, 'Insufficient Information');
    case 'conversation-relevance':
      return { verdict: select('yes', 'no') };
    case 'select-best':
      return select('0', '1');
    default:
      return { pass, score, reason: 'judged' };
  }
}
