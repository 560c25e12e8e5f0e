import { EventStreamCodec } from '@smithy/eventstream-codec';
import { describe, expect, test } from 'vitest';
import {
  chat,
  chatReply,
  claude,
  claudeReply,
  lastTurn,
  MARK,
  play,
  sse,
  SYSTEM,
  text,
  user,
  words,
} from '../support/traffic.js';

const only = (request, reply, url?, more?) => lastTurn([[request, reply, more]], { url });
const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (value) => Buffer.from(value),
);
const frame = (type, data, header = ':event-type') =>
  codec.encode({ headers: { [header]: { type: 'string', value: type } }, body: Buffer.from(JSON.stringify(data)) });
const BEDROCK = 'https://bedrock-runtime.us-east-1.amazonaws.com/model/us.anthropic.claude-sonnet-4-6';
const RESPONSES = 'https://api.openai.com/v1/responses';
const CHAT = 'https://api.openai.com/v1/chat/completions';

describe('counters', () => {
  const start = { type: 'message_start', message: claudeReply(1000, 2000) };
  const delta = {
    type: 'message_delta',
    delta: {},
    usage: { output_tokens: 50, cache_read_input_tokens: 1000, input_tokens: null },
  };

  test("Anthropic's stream overwrites, never adds", () => {
    expect(only(claude(1), sse(start, delta)).usage).toMatchObject({
      prompt: 3003,
      read: 1000,
      write: 2000,
      output: 50,
    });
  });

  test("Bedrock's Invoke wraps the same events", () => {
    const chunks = [start, delta].map((event) =>
      frame('chunk', { bytes: Buffer.from(JSON.stringify(event)).toString('base64') }),
    );
    const turn = only(
      { ...claude(1), model: undefined },
      Buffer.concat(chunks),
      `${BEDROCK}/invoke-with-response-stream`,
    );
    expect(turn).toMatchObject({
      provider: 'bedrock',
      model: 'us.anthropic.claude-sonnet-4-6',
      usage: { prompt: 3003 },
    });
  });

  test('Converse counts repeated counters once, and its cache point is no block', () => {
    const point = { cachePoint: { type: 'default' } };
    const ask = { role: 'user', content: [{ text: words(500) }] };
    const reply = (read, write) =>
      Buffer.concat([
        frame('messageStart', {}),
        frame('metadata', {
          usage: {
            inputTokens: 4,
            outputTokens: 9,
            totalTokens: 1,
            cacheReadInputTokens: read,
            cacheReadInputTokenCount: read,
            cacheWriteInputTokens: write,
          },
        }),
      ]);
    const request = (...messages) => ({
      system: [{ text: SYSTEM }],
      messages: messages.with(-1, { role: 'user', content: [...messages.at(-1).content, point] }),
    });
    const second = request(
      ask,
      { role: 'assistant', content: [{ text: 'Yes.' }] },
      { role: 'user', content: [{ text: 'More.' }] },
    );
    const turn = lastTurn(
      [
        [request(ask), reply(0, 2000)],
        [second, reply(2000, 12)],
      ],
      { url: `${BEDROCK}/converse-stream` },
    );
    expect(turn).toMatchObject({
      verdict: 'hit',
      change: null,
      predictedRead: 2000,
      usage: { prompt: 2016, read: 2000, write: 12 },
    });
  });

  test('the last server-side round is the prompt, and a compaction is billed besides', () => {
    const round = (type, input_tokens) => ({
      type,
      input_tokens,
      output_tokens: 0,
      cache_read_input_tokens: 0,
      cache_creation_input_tokens: 0,
    });
    const turn = only(
      claude(1),
      claudeReply(
        0,
        0,
        {},
        {
          input_tokens: 7000,
          output_tokens: 0,
          iterations: [round('compaction', 100_000), round('message', 3000), round('message', 4000)],
        },
      ),
    );
    expect(turn.usage.prompt).toBe(4000);
    expect(turn.costUsd).toBeCloseTo(107_000 * 3e-6);
  });

  test.each([
    ['a Chat stream without usage', sse({ choices: [{ delta: {}, finish_reason: 'stop' }] })],
    ['null details', { choices: [], usage: { prompt_tokens: 3000, prompt_tokens_details: null } }],
    ['a read larger than the prompt', chatReply(300, 400)],
    ['a reply of another shape', { choices: 7, usage: 'none' }],
  ])('%s is unknown, not a miss', (_name, reply) => {
    const turn = lastTurn(
      [
        [chat(1), chatReply(3000, 0)],
        [chat(2), reply],
      ],
      { url: CHAT },
    );
    expect(turn).toMatchObject({ verdict: 'unknown', usage: null, lostUsd: null, outcome: 'complete' });
  });

  test.each([
    ['DeepSeek', { usage: { prompt_tokens: 3000, prompt_cache_hit_tokens: 1024 } }],
    [
      'LiteLLM',
      { usage: { prompt_tokens: 3000, cache_read_input_tokens: 1024, prompt_tokens_details: { cached_tokens: 1024 } } },
    ],
    ['llama.cpp', { timings: { cache_n: 1024, prompt_n: 1976 } }],
    ['Ollama', { prompt_eval_count: 3000, prompt_eval_cached_count: 1024 }],
  ])("%s's prompt includes what was read", (_name, reply) => {
    expect(only(chat(1), reply, CHAT).usage).toMatchObject({ prompt: 3000, read: 1024 });
  });

  test("Code Assist's envelope, with thoughts as output", () => {
    const request = { model: 'gemini-2.5-pro', request: { contents: [{ role: 'user', parts: [{ text: SYSTEM }] }] } };
    const usageMetadata = {
      promptTokenCount: 5000,
      cachedContentTokenCount: 4000,
      candidatesTokenCount: 5,
      thoughtsTokenCount: 20,
    };
    const session = play([[request, sse({ response: { usageMetadata } })]], {
      url: 'https://cloudcode-pa.googleapis.com/v1internal:streamGenerateContent?alt=sse',
    });
    expect(session.turns[0].usage).toEqual({ prompt: 5000, read: 4000, write: null, output: 25 });
    expect(session.promptOf(session.turns[0]).locate(0).path).toBe('request.contents[0].parts[0]');
    expect(session.clocks()).toMatchObject([{ promise: 'none', tiers: [] }]);
  });

  test("the provider's own diagnosis is kept", () => {
    const diagnostics = { cache_miss_reason: { type: 'tools_changed', cache_missed_input_tokens: 2500 } };
    expect(only(claude(1), claudeReply(0, 3000, { diagnostics })).diagnosis).toBe(
      'tools_changed, about 2,500 tokens missed',
    );
    const prompt_cache_diagnostics = { type: 'cache_miss', reason: 'input_changed', cache_missed_tokens: 900 };
    expect(only({ model: 'gpt-5.6-sol', input: 'Hi' }, { prompt_cache_diagnostics }, RESPONSES).diagnosis).toBe(
      'input_changed, 900 tokens missed',
    );
  });
});

describe('failures', () => {
  test.each([
    ['an error status', { error: { message: 'Slow down' } }, { status: 429 }, 'error', 'HTTP 429: Slow down'],
    ['an error after a 200', sse({ type: 'error', error: { message: 'Overloaded' } }), {}, 'error', 'Overloaded'],
    [
      'an exception frame',
      Buffer.from(frame('throttlingException', { message: 'Busy' }, ':exception-type')),
      {},
      'error',
      'Busy',
    ],
    [
      'an abort',
      sse({ type: 'message_start', message: claudeReply(3000, 1000) }),
      { cutOff: 'client' },
      'aborted',
      'The agent hung up before the reply was complete.',
    ],
  ])('%s is shown, and the retry skips it as a parent', (_name, reply, more, outcome, problem) => {
    const { turns, threads } = play([
      [claude(1), claudeReply(0, 3000)],
      [claude(2), reply, more],
      [claude(2), claudeReply(3000, 1000)],
    ]);
    expect(turns[1]).toMatchObject({ outcome, problem });
    expect(turns[2]).toMatchObject({ retry: true, verdict: 'hit', parent: { index: 0 } });
    expect(threads).toHaveLength(1);
  });

  test.each([
    ['{"model":"claude-sonnet-4-6","messages":[', 'cut off'],
    ['\x00\x01binary', 'not JSON'],
    ['{"system":"\\x"}', 'bad escape'],
    ['[1]', 'not a JSON object'],
    [`{"messages":${'['.repeat(100_000)}`, 'nested over 256'],
    [`{"messages":[${'0,'.repeat(2_000_000)}0]}`, 'over 2,000,000 values'],
    [`{"messages":[{"content":[${'"a",'.repeat(50_000)}"a"]}]}`, 'over 50,000 blocks'],
  ])('a bad body %# is a turn that says what is wrong', (body, problem) => {
    expect(only(body, claudeReply(0, 0))).toMatchObject({
      outcome: 'unreadable',
      problem: expect.stringContaining(problem),
    });
  });

  test('thousands of markers are counted, and only those that a provider looks at are kept', () => {
    const messages = [user(...Array.from({ length: 5000 }, (_, index) => text(`Part ${index}`, MARK)))];
    const { breakpoints, warnings } = lastTurn([[claude(0, { messages }), claudeReply(0, 30_000)]]);
    expect([breakpoints.length, warnings[0].message]).toEqual([82, expect.stringContaining('5,001 markers')]);
  });

  test('counting tokens is no turn', () => {
    expect(
      play([[claude(1), { input_tokens: 3000 }]], { url: 'https://api.anthropic.com/v1/messages/count_tokens' }).turns,
    ).toEqual([]);
  });
});

describe('prices', () => {
  const costOf = (model, usage, options = {}) =>
    lastTurn([[claude(0, { model }), claudeReply(0, 0, {}, { input_tokens: 0, output_tokens: 0, ...usage })]], options)
      .costUsd;

  test('each write tier has its own rate', () => {
    const cache_creation = { ephemeral_5m_input_tokens: 1000, ephemeral_1h_input_tokens: 2000 };
    expect(costOf('claude-sonnet-4-6', { cache_creation_input_tokens: 3000, cache_creation })).toBeCloseTo(
      0.00375 + 0.012,
      8,
    );
    const details = {
      cached_tokens: 0,
      cache_write_tokens: 10_000,
      cache_write_tokens_details: { ttl_12h_tokens: 10_000 },
    };
    const turn = only(
      { model: 'gpt-6.3-astra', input: SYSTEM },
      { usage: { input_tokens: 10_000, input_tokens_details: details } },
      RESPONSES,
    );
    expect(turn.costUsd).toBeCloseTo(0.2, 8);
  });

  test('a long context raises the rate of the whole request', () => {
    expect(costOf('claude-sonnet-4-5', { cache_read_input_tokens: 200_000 })).toBeCloseTo(0.06, 8);
    expect(costOf('claude-sonnet-4-5', { cache_read_input_tokens: 300_000 })).toBeCloseTo(0.18, 8);
  });

  test('read rates differ by model', () => {
    expect(costOf('claude-fable-5-2', { cache_read_input_tokens: 1e6 })).toBeCloseTo(0.2, 8);
  });

  test('an unknown price is null until the user sets one', () => {
    expect(costOf('claude-of-tomorrow', { input_tokens: 1e6 })).toBeNull();
    const settings = { prices: { 'claude-of-tomorrow': { input: 7, output: 9 } } };
    expect(costOf('claude-of-tomorrow', { input_tokens: 1e6 }, { settings })).toBeCloseTo(7, 8);
  });

  test("DeepSeek's peak hours spare weekends", () => {
    const at = (day) =>
      lastTurn(
        [[chat(0, { model: 'deepseek-v4-flash' }), chatReply(100_000, 0), { startedAt: Date.UTC(2027, 0, day, 7) }]],
        { url: 'https://api.deepseek.com/chat/completions' },
      ).costUsd;
    expect(at(4) / at(2)).toBeCloseTo(2);
  });

  test('a miss loses the write rate less the read rate', () => {
    const turn = lastTurn([
      [claude(1), claudeReply(0, 3000)],
      [claude(2), claudeReply(0, 4000, {}, { input_tokens: 0 })],
    ]);
    expect(turn.lostUsd).toBeCloseTo(3000 * (3.75e-6 - 0.3e-6), 8);
  });
});
