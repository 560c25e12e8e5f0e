import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hookedProject, startProvider } from '../support/hooked.js';
import { root } from '../support/programs.js';

const AGENT = `import { once } from 'node:events'; import { request } from 'node:http'; import Anthropic from '@anthropic-ai/sdk';
const client = new Anthropic(), turn = { model: 'm', max_tokens: 9, messages: [] };
await client.messages.stream(turn).done();
const sent = request(client.baseURL + '/v1/messages', { method: 'POST' }).end(JSON.stringify(turn));
await (await once(sent, 'response'))[0].toArray();`;

const ours = ({ headers }) => Object.keys(headers).filter((name) => name.includes('warmtrace'));

test('a request that passes hook and proxy is recorded once, with its call site', async () => {
  const provider = await startProvider();
  const { run } = hookedProject(provider.url);
  // The proxy's own process is hooked too, as it is in a terminal under capture.
  const flags = ['-r', join(root, 'dist/hook.cjs'), join(root, 'dist/cli.js'), 'run', '--', process.execPath];
  const { file, status, recordings, exchanges } = await run(AGENT, { flags });
  expect([status, recordings.length]).toEqual([0, 1]);
  expect(exchanges.map(({ url }) => url)).toEqual(Array(2).fill(`${provider.url}/v1/messages`));
  expect(exchanges.map(({ callSite }) => callSite)).toMatchObject([3, 4].map((line) => ({ file, line })));
  expect(provider.seen.map(ours)).toEqual([[], []]);
});

test.each([
  ['has died, and tells the new owner of its port nothing', 2 ** 30, 0],
  ['forwards without recording', process.pid, 2],
])('the hook records where the announced proxy %s', async (_, pid, headers) => {
  const provider = await startProvider();
  const { home, run } = hookedProject(provider.url);
  mkdirSync(join(home, 'proxies'));
  writeFileSync(join(home, 'proxies', new URL(provider.url).port), String(pid));
  const { exchanges } = await run(AGENT);
  expect(exchanges.map(({ response }) => response.includes('msg_1'))).toEqual([true, true]);
  expect(provider.seen.map((request) => ours(request).length)).toEqual([headers, headers]);
});
