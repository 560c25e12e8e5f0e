// Exchanges whose counters the test states itself, so that no verdict rests on the cache model.
import { Session } from '../../src/core/analysis/session.js';
import { Body } from '../../src/core/bytes/body.js';
import { LOOP_START, prose } from './loop.js';

export const MARK = { cache_control: { type: 'ephemeral' } };

/** Text of about this many tokens. */
export const words = (tokens: number, seed = 0) => prose(tokens * 4, seed);
export const text = (value: string, extra = {}) => ({ type: 'text', text: value, ...extra });
export const user = (...content) => ({ role: 'user', content: content.map((one) => (one.type ? one : text(one))) });
export const assistant = (...content) => ({ ...user(...content), role: 'assistant' });

export function tool(name: string, properties = { path: { type: 'string' }, limit: { type: 'number' } }) {
  return { name, description: words(250, name.length), input_schema: { type: 'object', properties } };
}

/** One tool call and its result, of about 1,000 tokens. */
export function step(index: number, id = `toolu_${index}`) {
  return [
    assistant({ type: 'tool_use', id, name: 'Read', input: { path: `file${index}.ts` } }),
    user({ type: 'tool_result', tool_use_id: id, content: words(1000, 50 + index) }),
  ];
}

export const history = (steps: number, task = 'Fix the build.') => [
  user(task),
  ...Array.from({ length: steps }, (_, index) => step(index)).flat(),
];

export function markLast(messages, marker = MARK) {
  const last = messages.at(-1);
  return messages.with(-1, { ...last, content: last.content.with(-1, { ...last.content.at(-1), ...marker }) });
}

export const TOOLS = [tool('Read'), tool('Search')];
export const SYSTEM = words(1500, 1);

/** An Anthropic request of about 2,000 tokens plus 1,000 a step, marked on the system prompt and at its end. */
export function claude(steps: number, { messages = history(steps), ...rest } = {}) {
  const head = { model: 'claude-sonnet-4-6', max_tokens: 100, tools: TOOLS, system: [text(SYSTEM, MARK)] };
  return { ...head, messages: markLast(messages), ...rest };
}

/** The same conversation in OpenAI's Chat dialect. */
export function chat(steps: number, { system = SYSTEM, tools = TOOLS, ...rest } = {}) {
  const turns = Array.from({ length: steps }, (_, index) => [
    { role: 'assistant', tool_calls: [{ id: `call_${index}`, function: { name: 'Read', arguments: '{}' } }] },
    { role: 'tool', tool_call_id: `call_${index}`, content: words(1000, 50 + index) },
  ]);
  return {
    model: 'gpt-5.2',
    tools: tools.map(({ input_schema, ...one }) => ({
      type: 'function',
      function: { ...one, parameters: input_schema },
    })),
    messages: [{ role: 'system', content: system }, { role: 'user', content: 'Fix the build.' }, ...turns.flat()],
    ...rest,
  };
}

export const claudeReply = (read: number, write: number, extra = {}, usage = {}) => ({
  type: 'message',
  content: [],
  usage: {
    input_tokens: 3,
    cache_read_input_tokens: read,
    cache_creation_input_tokens: write,
    output_tokens: 10,
    ...usage,
  },
  ...extra,
});

export const chatReply = (prompt: number, read: number, extra = {}) => ({
  choices: [{ finish_reason: 'stop', message: {} }],
  usage: { prompt_tokens: prompt, completion_tokens: 10, prompt_tokens_details: { cached_tokens: read } },
  ...extra,
});

export const sse = (...events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');

const bytesOf = (value) =>
  Buffer.isBuffer(value) ? value : Buffer.from(typeof value === 'string' ? value : JSON.stringify(value));

/** Analyses `[request, reply, more]` rows. They start 5 s apart, unless `more.at` gives the second. */
export function play(rows, { settings = {}, url = '' } = {}) {
  const session = new Session(settings);
  let seconds = -5;
  for (const [entry, [request, reply, { at = seconds + 5, ...more } = {}]] of rows.entries()) {
    const startedAt = LOOP_START + (seconds = at) * 1000;
    const usual = reply?.choices
      ? 'https://api.openai.com/v1/chat/completions'
      : 'https://api.anthropic.com/v1/messages';
    session.add({
      file: 'test',
      entry,
      method: 'POST',
      url: url || usual,
      requestHeaders: {},
      request: Body.of(bytesOf(request)),
      status: 200,
      responseHeaders: {},
      response: bytesOf(reply ?? ''),
      startedAt,
      firstByteAt: startedAt + 500,
      endedAt: startedAt + 1000,
      ...more,
    });
  }
  return session;
}

export const lastTurn = (rows, options?) => play(rows, options).turns.at(-1);
