// A seeded agent loop in Anthropic's dialect, for tests and benchmarks.

const WORDS = (
  'const return await import export function value index result error buffer stream request reply cache prefix ' +
  'token layer thread parent marker budget the a of to in is that with for on as it be by at from or not if else ' +
  'while class type string number null true false length push map filter reduce test expect path file line read ' +
  'write open close start end next first last count size time date user name id list item key "quoted" => ( ) { } ; é →'
).split(' ');

export function seededRandom(seed: number) {
  return () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** About `length` characters of code-like text, with quotes, line breaks and some multi-byte characters. */
export function prose(length: number, seed: number) {
  const random = seededRandom(Math.imul(seed + 1, 2654435761));
  const parts = [];
  for (let size = 0; size < length; size += parts.at(-1).length) {
    parts.push(WORDS[Math.floor(random() * WORDS.length)] + (random() < 0.1 ? '\n' : ' '));
  }
  return parts.join('').slice(0, length);
}

export interface LoopOptions {
  turns: number;
  preambleBytes?: number;
  stepBytes?: number;
  /** The time in the system prompt changes every turn. */
  timestamp?: boolean;
  /** Keeps the first message and this many of the newest steps. */
  window?: number;
  /** Loops with different seeds share their preamble and nothing else. */
  seed?: number;
}

export const LOOP_START = Date.UTC(2027, 0, 2, 9);

/** Yields each turn's request, to be stringified. */
export function* agentLoop(options: LoopOptions) {
  const { turns, preambleBytes = 40_000, stepBytes = 8000, timestamp = false, window = turns, seed = 0 } = options;
  const marker = { cache_control: { type: 'ephemeral' } };
  const tools = ['Read', 'Grep', 'Edit', 'Bash'].map((name, index) => ({
    name,
    description: prose(preambleBytes / 8, index),
    input_schema: { type: 'object', properties: { path: { type: 'string' }, limit: { type: 'number' } } },
  }));
  const instructions = prose(preambleBytes / 2, 4);
  const task = { role: 'user', content: [{ type: 'text', text: `Task ${seed}: ${prose(200, seed + 5)}` }] };
  const steps = [];
  for (let turn = 0; turn < turns; turn++) {
    const clock = timestamp ? `\nCurrent time: ${new Date(LOOP_START + turn * 6000).toISOString()}` : '';
    const messages = [task, ...steps.slice(-2 * window)];
    const last = messages.pop();
    yield {
      model: 'claude-sonnet-4-6',
      max_tokens: 1024,
      stream: true,
      tools,
      system: [{ type: 'text', text: instructions + clock, ...marker }],
      messages: [...messages, { ...last, content: [{ ...last.content[0], ...marker }] }],
    };
    const id = `toolu_${seed}_${turn}`;
    const content = prose(stepBytes, seed * 1_000_003 + turn + 100);
    steps.push(
      { role: 'assistant', content: [{ type: 'tool_use', id, name: 'Read', input: { path: `src/file${turn}.ts` } }] },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content }] },
    );
  }
}
