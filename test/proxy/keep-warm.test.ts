import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { buildOf } from '../../src/capture/recorder/launch.js';
import { serveRecorder } from '../../src/capture/recorder/recorder.js';
import { Session } from '../../src/core/analysis/session.js';
import { prewarmBody } from '../../src/core/keep-warm/prewarm.js';
import { send, startUpstream } from '../support/http.js';
import { agentLoop } from '../support/loop.js';
import { editorUser, messagesUrl, RECORDER } from './recorder-harness.js';

const MINUTE = 60_000;
const TURNS = [...agentLoop({ turns: 3 })];
const KEY = { 'x-api-key': 'the-agents-key', 'anthropic-version': '2023-06-01' };

afterEach(() => void vi.useRealTimers());

/** Anthropic's documented behaviour for a loop that only appends: five minutes from the last read or write. */
function fiveMinuteCache() {
  const cache = { tokens: 0, expiresAt: 0 };
  function handler(request, response, bytes) {
    const { max_tokens, stream, tools, system, messages } = JSON.parse(bytes);
    if (request.headers['x-api-key'] !== KEY['x-api-key'] || (max_tokens === 0 && stream)) {
      return response
        .writeHead(400)
        .end('{"type":"error","error":{"type":"invalid_request_error","message":"Refused."}}');
    }
    const tokens = Math.round(JSON.stringify([tools, system, messages]).length / 4);
    const read = Date.now() < cache.expiresAt ? cache.tokens : 0;
    Object.assign(cache, { tokens, expiresAt: Date.now() + 5 * MINUTE });
    const counters = { cache_read_input_tokens: read, cache_creation_input_tokens: tokens - read };
    const usage = { input_tokens: 0, output_tokens: Math.min(max_tokens, 5), ...counters };
    response.write(JSON.stringify({ type: 'message', content: [], stop_reason: 'end_turn', usage }));
    response.end();
  }
  return { cache, handler };
}

/** Two turns through a recorder that runs in this process, where the test can move its clock. */
async function warmThread(headers = KEY, requests = TURNS) {
  const { cache, handler } = fiveMinuteCache();
  const user = await editorUser(handler);
  const { port, close } = await startUpstream();
  await close();
  await new Promise((listening) => serveRecorder(port, buildOf(RECORDER), listening));
  const capture = await user.openWindow({ port });
  vi.useFakeTimers({ toFake: ['Date', 'setTimeout', 'clearTimeout'] });
  const turn = (index) => send(messagesUrl(capture), JSON.stringify(requests[index]), { headers });
  async function session() {
    const analysed = new Session();
    for (const exchange of (await user.recordings())[0].exchanges) analysed.add(exchange);
    return analysed;
  }
  const job = () => capture.state.keepingWarm[0];
  async function pass(minutes) {
    for (let step = 0; step <= minutes * 2; step++) {
      vi.advanceTimersByTime(step === 0 ? 1 : MINUTE / 2);
      while (job() && !job().stopped && job().nextAt < Date.now()) await sleep(2);
    }
  }
  await turn(0);
  await turn(1);
  const clock = async () => (await session()).clocks()[0];
  const quote = await capture.quoteKeepWarm(await clock());
  const start = async (plan = {}) => capture.keepWarm(await clock(), { repeat: true, capUsd: 10, ...plan });
  const prewarms = () => user.upstream.seen.filter(({ body }) => JSON.parse(body).max_tokens === 0);
  return { ...user, cache, capture, turn, session, clock, job, pass, quote, start, prewarms };
}

test('a quote sends nothing, and without Keep Warm a long pause expires', async () => {
  const { quote, pass, turn, session, prewarms, capture, clock } = await warmThread();
  const { tokens } = await clock();
  // Sonnet 4.6 reads at $0.30 and writes at $3.75 a million tokens.
  expect([quote.eachUsd, quote.missUsd, quote.breakEven]).toEqual([
    expect.closeTo(tokens * 0.3e-6, 9),
    expect.closeTo(tokens * 3.45e-6, 9),
    11,
  ]);
  await pass(12);
  expect(await capture.quoteKeepWarm(await clock())).toEqual({ refusal: expect.stringMatching(/has run out/) });
  await turn(2);
  expect([prewarms(), (await session()).turns.at(-1).cause]).toEqual([[], 'expired']);
});

test('it prevents that expiry, shows each pre-warm, and stops when the thread moves on', async () => {
  const { quote, start, pass, turn, session, job, prewarms, recordings } = await warmThread();
  await start();
  await pass(12);
  await turn(2);
  await pass(10);
  expect(job()).toMatchObject({
    sent: 3,
    spentUsd: expect.closeTo(3 * quote.eachUsd, 9),
    stopped: 'The thread moved on.',
  });
  expect(prewarms().map(({ body }) => String(body))).toEqual(
    Array(3).fill(JSON.stringify({ ...TURNS[1], max_tokens: 0, stream: false })),
  );
  const turns = (await session()).turns.slice(2);
  expect(turns.map(({ prewarm, verdict }) => [prewarm, verdict])).toEqual(
    [true, true, true, false].map((prewarm) => [prewarm, 'hit']),
  );
  expect(turns[0].costUsd).toBeCloseTo(quote.eachUsd, 9);
  expect((await recordings())[0].exchanges.filter(({ keepWarm }) => keepWarm)).toHaveLength(3);
});

test.each([
  ['its cap', ({ eachUsd }) => ({ capUsd: 2.9 * eachUsd }), 2, /cap/],
  ['break-even', () => ({}), 11, /break-even/],
  ['one, if asked for one', ({ eachUsd }) => ({ repeat: false, capUsd: eachUsd }), 1, /renewed/],
])('it stops at %s', async (_name, planOf, count, reason) => {
  const { quote, start, pass, job, prewarms } = await warmThread();
  await start(planOf(quote));
  await pass(90);
  expect([prewarms().length, job().stopped]).toEqual([count, expect.stringMatching(reason)]);
});

test.each([
  [/You stopped it/, 1, ({ capture, job }) => capture.stopKeepWarm(job())],
  [/Capture was stopped/, 1, ({ capture }) => rmSync(capture.lease)],
  [/was deleted/, 1, ({ job }) => rmSync(job().file)],
  [/slept/, 1, () => vi.setSystemTime(Date.now() + 60 * MINUTE)],
  [/missed the cache/, 2, ({ cache }) => (cache.expiresAt = 0)],
  [/did not answer/, 1, ({ upstream }) => upstream.close()],
])('it stops with %s', async (reason, count, interrupt) => {
  const thread = await warmThread();
  await thread.start();
  await thread.pass(1);
  await interrupt(thread);
  vi.advanceTimersByTime(4 * MINUTE);
  await thread.pass(20);
  expect([thread.prewarms().length, thread.job().stopped]).toEqual([count, expect.stringMatching(reason)]);
});

test('it can be started again from one of its own pre-warms, but not twice at once', async () => {
  const { start, pass, prewarms } = await warmThread();
  await start({ repeat: false });
  await pass(1);
  await start();
  await pass(1);
  await expect(start()).rejects.toThrow(/already/);
  expect(prewarms()).toHaveLength(2);
});

test.each([
  [/without an API key/, { ...KEY, authorization: 'Bearer sk-ant-oat01-x' }, {}],
  [/thinking budget/, KEY, { thinking: { type: 'enabled', budget_tokens: 1024 } }],
  [/forced tool choice/, KEY, { tool_choice: { type: 'any' } }],
  [/output format/, KEY, { output_config: { format: { type: 'json_schema' } } }],
  [/price of this model/, KEY, { model: 'claude-unlisted' }],
])('it refuses with %s and sends nothing', async (reason, headers, fields) => {
  const { quote, start, pass, prewarms } = await warmThread(
    headers,
    TURNS.map((request) => ({ ...request, ...fields })),
  );
  expect(quote.refusal).toMatch(reason);
  await expect(start()).rejects.toThrow(reason);
  await pass(1);
  expect(prewarms()).toEqual([]);
});

describe('a pre-warm keeps every other byte', () => {
  test.each([
    [
      'anthropic',
      '{ "stream": true,\n"messages":[{"2":"\\u00e9","1":1.0,"max_tokens":3}], "max_tokens": 9 }',
      '{ "stream": false,\n"messages":[{"2":"\\u00e9","1":1.0,"max_tokens":3}], "max_tokens": 0 }',
    ],
    [
      'openai-responses',
      '{"input":"é","stream":true,"stream_options":{}}',
      '{"input":"é","stream":false,"stream_options":null,"prompt_cache_options":{"prewarm":true}}',
    ],
    [
      'openai-responses',
      '{"prompt_cache_options":{"ttl":"12h"},"input":""}',
      '{"prompt_cache_options":{"ttl":"12h","prewarm":true},"input":""}',
    ],
    ['openai-responses', '{"prompt_cache_options":null}', '{"prompt_cache_options":{"prewarm":true}}'],
  ])('%s %j', (dialect, request, expected) =>
    expect(String(prewarmBody(Buffer.from(request), dialect))).toBe(expected),
  );

  test.each([
    ['openai-chat', '{"messages":[]}'],
    ['openai-responses', '{"conversation":"c"}'],
    ['anthropic', '{"thread":{"type":"create"}}'],
  ])('or is refused: %s %s', (dialect, request) =>
    expect(prewarmBody(Buffer.from(request), dialect)).toHaveProperty('refusal'),
  );
});
