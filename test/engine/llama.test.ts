// A real prefix cache: llama-server answers the official SDKs through the proxy, and the built CLI gives the verdicts.
import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { expect, onTestFinished, test } from 'vitest';
import { startProxy } from '../../src/capture/proxy/start-proxy.js';
import { eventually, scratchHome } from '../proxy/harness.js';
import { warmtrace } from '../support/cli.js';
import { listen } from '../support/http.js';
import { prose } from '../support/loop.js';
import { llamaServer } from '../support/programs.js';
import { tinyModel } from './tiny-model.js';

const ascii = (length, seed) => prose(length, seed).replace(/[é→]/g, 'e');
const SYSTEM = ascii(900, 1);
const schema = (...keys) => ({
  type: 'object',
  properties: Object.fromEntries(keys.map((key) => [key, { type: 'string' }])),
});
const tool = (name, parameters = schema('path', 'limit')) => ({
  type: 'function',
  function: { name, description: ascii(200, name.length), parameters },
});
const TOOLS = [tool('read'), tool('search')];

const history = (steps, topic = 0) => [
  { role: 'user', content: ascii(150, 10 + topic) },
  ...Array.from({ length: steps }, (_, step) => [
    // The model says only a–z, so the engine reads none of its own reply.
    { role: 'assistant', content: `Step ${ascii(100, 100 * topic + 20 + step)}` },
    { role: 'user', content: ascii(300, 100 * topic + 40 + step) },
  ]).flat(),
];

const chat = (steps, { system = SYSTEM, messages = history(steps), ...rest } = {}) => ({
  model: 'tiny',
  max_tokens: 4,
  tools: TOOLS,
  messages: [{ role: 'system', content: system }, ...messages],
  ...rest,
});

/** Runs `agent` against a fresh server with one slot, and returns the report's turns. */
async function turnsOf(agent, gateway?) {
  const { home, dir, env } = scratchHome();
  writeFileSync(join(home, 'tiny.gguf'), tinyModel());
  const { port, url: upstream, close } = await listen(createServer());
  await close();
  const options = `-m tiny.gguf --host 127.0.0.1 --port ${port} -t 1 -c 16384 -np 1 --cache-ram 0`;
  const server = spawn(llamaServer(), options.split(' '), { cwd: home, env, stdio: 'ignore' });
  onTestFinished(() => void server.kill('SIGKILL'));
  await eventually(async () => expect((await fetch(`${upstream}/health`)).status).toBe(200));

  const proxy = await startProxy({ port: 0, upstream, dir, env: {}, oneRun: true });
  const clients = {
    openai: new OpenAI({ baseURL: `${proxy.url}/v1`, apiKey: 'dummy', maxRetries: 0 }),
    anthropic: new Anthropic({ baseURL: proxy.url, apiKey: 'dummy', maxRetries: 0 }),
  };
  await agent(clients).finally(() => proxy.close());
  writeFileSync(
    join(home, 'settings.json'),
    JSON.stringify({ gateways: gateway && { [`127.0.0.1:${port}`]: gateway } }),
  );
  const { stdout } = await warmtrace(home, ['report', '--json', '--settings', 'settings.json', dir]);
  return JSON.parse(stdout).sessions.flatMap(({ turns }) => turns);
}

const chatTurns = (requests, gateway?) =>
  turnsOf(async ({ openai }) => {
    for (const request of requests) await openai.chat.completions.create(request);
  }, gateway);

async function drain(stream) {
  for await (const event of await stream) expect(event).toBeDefined();
}

test.each([
  ['Chat', ({ openai }, steps) => openai.chat.completions.create(chat(steps))],
  [
    'Chat, streamed with no usage',
    ({ openai }, steps) => drain(openai.chat.completions.create(chat(steps, { stream: true }))),
  ],
  [
    'Responses, streamed',
    ({ openai }, steps) =>
      drain(
        openai.responses.create({
          model: 'tiny',
          max_output_tokens: 4,
          stream: true,
          instructions: SYSTEM,
          input: history(steps).map((message) => ({ type: 'message', ...message })),
        }),
      ),
  ],
  [
    'Messages, streamed',
    ({ anthropic }, steps) =>
      drain(
        anthropic.messages.create({
          model: 'tiny',
          max_tokens: 4,
          stream: true,
          system: SYSTEM,
          messages: history(steps),
        }),
      ),
  ],
])('an append-only loop hits, as predicted to the token: %s', async (_name, send) => {
  const [first, ...rest] = await turnsOf(async (clients) => {
    for (const steps of [0, 1, 2, 3]) await send(clients, steps);
  });
  expect(first).toMatchObject({ provider: 'llama.cpp', verdict: 'cold', costUsd: null });
  expect(rest.map(({ verdict, change, predictedRead, usage }) => [verdict, change, predictedRead, usage.read])).toEqual(
    [first, ...rest].slice(0, -1).map(({ usage }) => ['hit', null, usage.prompt, usage.prompt]),
  );
});

test.each([
  ['volatile-text', 'messages[0].content', { system: `${SYSTEM} 09:00:01` }, { system: `${SYSTEM} 09:00:07` }],
  ['whitespace', 'messages[0].content', {}, { system: SYSTEM.replace(' ', '  ') }],
  ['system-changed', 'messages[0].content', {}, { system: `Be kind to the reader. ${SYSTEM}` }],
  ['tools-reordered', 'tools[0]', {}, { tools: TOOLS.toReversed() }],
  ['tools-changed', 'tools[2]', {}, { tools: [...TOOLS, tool('write_file')] }],
  [
    'key-order',
    'tools[0].function.parameters.properties',
    {},
    { tools: [tool('read', schema('limit', 'path')), TOOLS[1]] },
  ],
  [
    'history-edited',
    'messages[3].content',
    {},
    { messages: history(4).with(2, { role: 'user', content: 'Left out.' }) },
  ],
  ['history-truncated', 'messages[2].content', {}, { messages: history(4).toSpliced(1, 2) }],
])('%s is found where the engine stopped reading', async (cause, path, before, after) => {
  const [parent, turn] = await chatTurns([chat(3, before), chat(4, after)]);
  expect(turn).toMatchObject({ verdict: 'miss', cause, change: { path }, parent: 0 });
  expect(turn.usage.read).toBeLessThan(parent.usage.prompt);
  expect(Math.abs(turn.predictedRead - turn.usage.read)).toBeLessThan(parent.usage.prompt / 10);
});

test('a respelling that the template does not render is a hit', async () => {
  const tools = TOOLS.map(({ type, function: one }) => ({ function: one, type }));
  const [parent, turn] = await chatTurns([chat(1), chat(2, { tools })]);
  expect(turn).toMatchObject({ verdict: 'hit', change: null, usage: { read: parent.usage.prompt } });
});

test('a second conversation evicts the first, which the capacity shows', async () => {
  const other = chat(2, { system: ascii(1500, 2), tools: undefined, messages: history(2, 1) });
  const requests = [chat(1), other, chat(2)];
  const [without, withCapacity] = [
    await chatTurns(requests),
    await chatTurns(requests, { provider: 'llama.cpp', capacityTokens: 2800 }),
  ];
  expect(without.map(({ verdict, cause }) => cause ?? verdict)).toEqual(['cold', 'cold', 'unexplained']);
  expect(withCapacity[2]).toMatchObject({ parent: 0, cause: 'evicted' });
});
