import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { expect, test } from 'vitest';
import { SETUP_CLIENTS, setupFor } from '../../src/capture/setup.js';
import { closing, runCli, scratchHome, startCli } from '../proxy/harness.js';
import { listen, send, startUpstream } from '../support/http.js';

test("the printed command and setting lead to the client's own base URL, and nothing is written", async () => {
  const scratch = scratchHome();
  const upstream = closing(await startUpstream());
  const free = await listen(createServer());
  await free.close();
  const options = ['--base-url', `${upstream.url}/gateway/v1`, '--port', String(free.port)];
  const { stdout } = await runCli(['setup', 'opencode-openai', ...options], scratch);
  expect(readdirSync(scratch.home)).toEqual([]);

  const proxy = startCli([.../warmtrace (proxy .*)/.exec(stdout)[1].split(' '), '--dir', scratch.dir], scratch);
  await once(proxy.stdout, 'data');
  await send(`${JSON.parse(/\{.*\}/s.exec(stdout)[0]).provider.openai.options.baseURL}/chat/completions`);
  expect(upstream.seen).toMatchObject([{ url: '/gateway/v1/chat/completions' }]);
  await scratch.recorded(1);
});

test('no two providers share a port, and no setting names a provider', () => {
  const setups = SETUP_CLIENTS.map(({ id }) => setupFor(id)).filter(({ proxy }) => proxy);
  const distinct = (field: string) => new Set(setups.map(({ proxy }) => proxy[field])).size;
  expect(distinct('port')).toBe(distinct('upstream'));
  for (const { snippet, proxy } of setups) {
    expect(snippet.match(/https?:\/\/[\w.:]+/g)).toEqual([`http://127.0.0.1:${proxy.port}`]);
    expect(new URL(proxy.upstream).port).not.toBe(String(proxy.port));
  }
});

test.each([
  [['emacs'], /No client is named emacs\. There are: .*codex.*vllm/],
  [['codex', '--port', '0'], /fixed port/],
  [['codex', '--base-url', 'localhost:9'], /not an http/],
  [['codex', '--base-url', 'http://127.0.0.1:9/v1?key=hunter2'], /without its user, password or query/],
])('refuses %j', async (args, message) => {
  const { status, stderr } = await runCli(['setup', ...args], scratchHome());
  expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
});
