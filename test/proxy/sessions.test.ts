import { Agent } from 'node:http';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { PROCESS_HEADER } from '../../src/capture/hook/handover.js';
import { send } from '../support/http.js';
import { agentLoop, prose } from '../support/loop.js';
import { proxied } from './harness.js';

beforeEach(() => void vi.useFakeTimers({ toFake: ['Date'] }));
afterEach(() => void vi.useRealTimers());

const loop = (options) => [...agentLoop({ turns: 4, ...options })].map((request) => JSON.stringify(request));
const TITLE_CALL = JSON.stringify({ model: 'small', messages: [{ role: 'user', content: prose(400, 77) }] });

/** Sends each [seconds later, body, options], and returns which steps share a file. */
async function sessionsOf(steps) {
  const { url, recordings, recorded } = await proxied();
  const times = [];
  for (const [seconds, body, options] of steps) {
    vi.setSystemTime(Date.now() + seconds * 1000 + 1);
    times.push(Date.now());
    await send(url, body, options);
  }
  await recorded(steps.length);
  return (await recordings()).map(({ exchanges }) => exchanges.map((one) => times.indexOf(one.startedAt)));
}

test.each([{}, { timestamp: true }, { window: 2 }, { stepBytes: 5 }])(
  'long gaps do not split a run: %j',
  async (options) => {
    expect(await sessionsOf(loop(options).map((body) => [4000, body]))).toEqual([[0, 1, 2, 3]]);
  },
);

test('a rerun after a fix is a new session, even with the same side call', async () => {
  const run = (options) => [TITLE_CALL, ...loop(options)].map((body, index) => [index === 0 ? 3 : 0, body]);
  expect(await sessionsOf([...run({ timestamp: true }), ...run({}), ...run({})])).toEqual([
    [0, 1, 2, 3, 4],
    [5, 6, 7, 8, 9],
    [10, 11, 12, 13, 14],
  ]);
});

test('a sub-agent and a retry stay with their run', async () => {
  const [main, sub] = [loop({}), loop({ seed: 1, preambleBytes: 3000 })];
  const steps = [
    [0, main[0]],
    [60, main[1]],
    [30, main[1]],
    [0.2, sub[0]],
    [60, sub[1]],
    [60, main[2]],
  ];
  expect(await sessionsOf(steps)).toEqual([[0, 1, 2, 3, 4, 5]]);
});

test('two agents with one preamble that take turns stay apart', async () => {
  const [a, b] = [loop({}), loop({ seed: 1 })];
  const steps = [a[0], a[1], b[0], a[2], b[1], b[2], a[3]].map((body) => [30, body]);
  expect(await sessionsOf(steps)).toEqual([
    [0, 1, 3, 6],
    [2, 4, 5],
  ]);
});

test('one connection is one run', async () => {
  const agent = new Agent({ keepAlive: true });
  expect(
    await sessionsOf([
      [0, loop({})[0], { agent }],
      [600, TITLE_CALL, { agent }],
    ]),
  ).toEqual([[0, 1]]);
});

test.each(['x-claude-code-session-id', 'session-id', PROCESS_HEADER])('%s overrules content and time', async (name) => {
  const from = (id) => ({ headers: { [name]: id } });
  const [first, second] = loop({});
  const steps = [
    [0, first, from('a')],
    [0, second, from('b')],
    [9000, TITLE_CALL, from('a')],
  ];
  expect(await sessionsOf(steps)).toEqual([[0, 2], [1]]);
});
