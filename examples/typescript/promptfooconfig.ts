import type { UnifiedConfig } from 'promptfoo';

const config: Partial<UnifiedConfig> = {
  prompts: ['You work for a ferry line. Answer: {{question}}'],
  providers: ['openai:gpt-4o-mini-2024-07-18'],
  tests: [
    {
      description: 'apologises for a cancelled crossing',
      vars: { question: 'Why was my crossing cancelled?' },
      // A grader reply of {pass: true, score: 0} passes this rubric, because it has no threshold.
      assert: [{ type: 'llm-rubric', value: 'Apologises and offers the next departure' }],
    },
    {
      description: 'names the pier',
      vars: { question: 'Where does the island ferry leave from?' },
      // A function is an unknown script, which is assumed able to fail.
      assert: [{ type: 'javascript', value: (output: string) => output.includes('Pier 4') }],
    },
  ],
};

export default config;
