import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test, vi } from 'vitest';
import { planCapture, variablesOf } from '../../src/capture/environment/plan.js';
import { upstreamPath } from '../../src/capture/proxy/route.js';
import { runCaptured } from '../../src/capture/run.js';
import { REPLY, send, startUpstream } from '../support/http.js';
import { closing, runCli, scratchHome, startCli } from './harness.js';

function write(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

const sdk = (name) => JSON.stringify(pathToFileURL(join(process.cwd(), 'node_modules', name, 'index.mjs')));
const SDK_AGENT = `import Anthropic from ${sdk('@anthropic-ai/sdk')};
import OpenAI from ${sdk('openai')};
await new Anthropic().messages.create({ model: 'm', max_tokens: 1, messages: [] });
await new OpenAI().chat.completions.create({ model: 'm', messages: [] });
process.stdout.write(process.env.SAY ?? '');
process.exitCode = 7;`;

describe('warmtrace run', () => {
  test('records the official SDKs once, with call sites, through the base URLs that were set', async () => {
    const scratch = scratchHome();
    const upstream = closing(await startUpstream());
    write(scratch.home, { 'agent.mjs': SDK_AGENT });
    const { status, stdout, stderr } = await runCli(
      ['run', '--dir', scratch.dir, '--', 'node', 'agent.mjs', '--key=s'],
      scratch,
      {
        ANTHROPIC_BASE_URL: `${upstream.url}/anthropic`,
        OPENAI_BASE_URL: `${upstream.url}/openai/v1/`,
        ANTHROPIC_API_KEY: 'a',
        OPENAI_API_KEY: 'o',
        SAY: 'done',
      },
    );
    const paths = ['/anthropic/v1/messages', '/openai/v1/chat/completions'];
    expect([status, stdout, upstream.seen.map(({ url }) => url)]).toEqual([7, 'done', paths]);
    expect(upstream.seen.flatMap(({ rawHeaders }) => rawHeaders).join()).not.toContain('x-warmtrace');
    const [{ file, header, exchanges }, ...others] = await scratch.recordings();
    expect([header.title, others, stderr]).toEqual(['node agent.mjs', [], expect.stringContaining(file)]);
    expect(exchanges.map(({ url, callSite }) => [url, callSite.line])).toEqual(
      paths.map((path, index) => [upstream.url + path, 3 + index]),
    );
  });

  test('a base URL from .env is left alone, said so, and recorded by the hook', async () => {
    const scratch = scratchHome();
    const gateway = closing(await startUpstream());
    write(scratch.home, {
      '.env': `ANTHROPIC_BASE_URL=${gateway.url}`,
      'agent.mjs': `if (process.env.ANTHROPIC_BASE_URL) process.exit(1);
        process.loadEnvFile();
        await (await fetch(process.env.ANTHROPIC_BASE_URL + '/v1/messages', { method: 'POST', body: '{"model":"m","messages":[]}' })).text();`,
    });
    const { status, stderr } = await runCli(['run', '--', 'node', 'agent.mjs'], scratch, {
      WARMTRACE_DIR: scratch.dir,
    });
    expect([status, gateway.seen.length]).toEqual([0, 1]);
    expect(stderr).toMatch(/ANTHROPIC_BASE_URL is left alone: .*\.env defines it/);
    expect(stderr).toContain((await scratch.recorded(1))[0].file);
  });

  test('says when there is no such command, or nothing was recorded', async () => {
    const scratch = scratchHome();
    expect(await runCli(['run', '--', 'no-such-agent'], scratch)).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/no such command/),
    });
    expect(await runCli(['run', 'node', '-e', '0'], scratch)).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/No model call/),
    });
  });

  test.skipIf(process.platform === 'win32')('passes a signal on, and reports it as a shell does', async () => {
    const child = startCli(['run', '--', 'node', '-e', 'console.log(1); setTimeout(() => {}, 60000)'], scratchHome());
    await once(child.stdout, 'data');
    child.kill('SIGTERM');
    expect((await once(child, 'exit'))[0]).toBe(143);
  });

  test('offline, every base URL leads to the stand-in and every key is a dummy', async () => {
    const { home, dir, env } = scratchHome();
    const [standIn, real] = [closing(await startUpstream()), closing(await startUpstream())];
    write(home, { 'agent.mjs': SDK_AGENT });
    const own = {
      ANTHROPIC_BASE_URL: real.url,
      OPENAI_BASE_URL: real.url,
      HTTP_PROXY: real.url,
      ANTHROPIC_AUTH_TOKEN: 'REAL',
      OPENAI_API_KEY: 'REAL',
    };
    const command = ['node', join(home, 'agent.mjs')];
    const result = await runCaptured({
      command,
      dir,
      offline: standIn.url,
      env: { ...env, ...own },
      onNotice: vi.fn(),
    });
    expect([result.status, result.files.length, real.seen]).toEqual([7, 1, []]);
    expect(standIn.seen.map(({ url }) => url)).toEqual(['/v1/messages', '/v1/chat/completions']);
    expect(standIn.seen.flatMap(({ rawHeaders }) => rawHeaders).join()).not.toContain('REAL');
  });
});

describe('warmtrace proxy', () => {
  test('forwards where it cannot record, and says so once', async () => {
    const scratch = scratchHome();
    const upstream = closing(await startUpstream());
    write(scratch.home, { file: '' });
    const child = startCli(
      ['proxy', '--port', '0', '--upstream', `${upstream.url}/base/`, '--dir', 'file/sub'],
      scratch,
    );
    const [url] = /http:\S+\d/.exec((await once(child.stdout, 'data'))[0]);
    for (let count = 0; count < 3; count++) expect((await send(`${url}/v1/messages`)).text).toBe(REPLY);
    child.kill();
    expect(upstream.seen[0].url).toBe('/base/v1/messages');
    expect((await child.stderr.toArray()).join('')).toMatch(
      /^warmtrace: Requests are forwarded but not recorded: .*\n$/,
    );
  });

  test('refuses a port in use, a bad port and a bad upstream', async () => {
    const { port, url } = closing(await startUpstream());
    const refusal = async (...args) => {
      const { status, stderr } = await runCli(
        ['proxy', '--port', String(args[0]), '--upstream', args[1]],
        scratchHome(),
      );
      return `${status} ${stderr}`;
    };
    expect(await refusal(port, url)).toMatch(/^2 .*is in use/);
    expect(await refusal('eighty', url)).toMatch(/^2 .*A port is a number/);
    expect(await refusal(0, `localhost:${port}`)).toMatch(/^2 .*not an http/);
  });
});

describe('the plan of variables', () => {
  /** Plans only: nothing is sent to the hosts that these cases name. */
  async function planned(env = {}, files = {}) {
    const { home } = scratchHome();
    write(home, { 'repo/app/readme': '', ...files });
    const plan = await planCapture({ HOME: home, ...env }, [join(home, 'repo', 'app')]);
    const set = variablesOf(plan, env, () => 'http://127.0.0.1:1/r');
    return { ...plan, set, reasons: Object.fromEntries(plan.leftAlone.map(({ name, reason }) => [name, reason])) };
  }

  test("stands in for the vendors' defaults, the AI SDK's /v1 and Claude Code's features included", async () => {
    const { set, redirects } = await planned();
    expect(set).toMatchObject({
      ANTHROPIC_BASE_URL: 'http://127.0.0.1:1/r',
      OPENAI_BASE_URL: 'http://127.0.0.1:1/r/v1',
      ENABLE_TOOL_SEARCH: 'true',
    });
    expect(['/messages', '/v1/messages', '/api/hello'].map((path) => upstreamPath(redirects[0].route, path))).toEqual([
      '/v1/messages',
      '/v1/messages',
      '/api/hello',
    ]);
  });

  test("a gateway keeps its user, path and query, and Claude Code's behaviour there", async () => {
    const { set, redirects } = await planned({ ANTHROPIC_BASE_URL: 'https://me:$&@gateway.test:8443/x/v1?k=1' });
    expect([set.ANTHROPIC_BASE_URL, set.ENABLE_TOOL_SEARCH]).toEqual([
      'http://me:$&@127.0.0.1:1/r/x/v1?k=1',
      undefined,
    ]);
    expect(redirects[0].route).toMatchObject({ origin: 'https://gateway.test:8443', addsVersion: false });
  });

  test.each([
    ['repo/app/.env', 'OPENAI_BASE_URL=x'],
    ['repo/app/.env.local', 'A=1\r\n  export OPENAI_BASE_URL = "x"\r\n'],
    ['repo/app/services/.deep/.envrc', '\ufeffOPENAI_BASE_URL=x'],
    ['repo/app/.env', Buffer.from('\ufeffOPENAI_BASE_URL=x', 'utf16le')],
    ['repo/.env', 'OPENAI_BASE_URL: x'],
    ['repo/app/.env', 'OPENAI_API_BASE=x'],
    ['repo/app/.env', 'AZURE_OPENAI_ENDPOINT=x'],
  ])('leaves a variable to %s (case %#)', async (file, text) => {
    const { set, reasons } = await planned({}, { [file]: text });
    expect([set.OPENAI_BASE_URL, set.ANTHROPIC_BASE_URL]).toEqual([undefined, 'http://127.0.0.1:1/r']);
    expect(reasons.OPENAI_BASE_URL).toContain(join(file));
  });

  test('a comment, a longer name and a dependency define nothing', async () => {
    const files = {
      'repo/app/.env': '# OPENAI_BASE_URL=x\nMY_OPENAI_BASE_URL=x',
      'repo/app/node_modules/a/.env': 'OPENAI_BASE_URL=x',
    };
    expect((await planned({}, files)).set).toHaveProperty('OPENAI_BASE_URL');
  });

  test.each([
    ['OPENAI_BASE_URL', { AZURE_OPENAI_API_KEY: 'k' }, {}],
    ['OPENAI_BASE_URL', { OPENAI_API_BASE: 'https://gateway.test' }, {}],
    ['OPENAI_BASE_URL', { OPENAI_BASE_URL: 'gateway.test' }, {}],
    ['OPENAI_BASE_URL', { ALL_PROXY: 'socks5://127.0.0.1:1' }, {}],
    ['ANTHROPIC_BASE_URL', {}, { '.config/anthropic/configs/default.json': '{"base_url":"https://gateway.test"}' }],
    ['GOOGLE_GEMINI_BASE_URL', { GEMINI_API_KEY: 'k' }, {}],
    [
      'GOOGLE_GEMINI_BASE_URL',
      {},
      { '.gemini/settings.json': '{"security":{"auth":{"selectedType":"oauth-personal"}}}' },
    ],
  ])('leaves %s alone with %j %j', async (name, env, files) => {
    const { set, reasons } = await planned(env, files);
    expect([name in set, name in reasons]).toEqual([false, true]);
  });

  test('takes Gemini CLI where its sign-in is fixed to a key', async () => {
    const files = { '.gemini/settings.json': '{"security":{"auth":{"selectedType":"gemini-api-key"}}}' };
    expect((await planned({}, files)).set).toHaveProperty('GOOGLE_GEMINI_BASE_URL');
  });

  test('adds loopback to NO_PROXY, and keeps what was there', async () => {
    const { set } = await planned({ no_proxy: 'corp.test, localhost' });
    expect([set.NO_PROXY, set.no_proxy ?? set.NO_PROXY]).toEqual(Array(2).fill('corp.test,localhost,127.0.0.1'));
    expect((await planned({ NO_PROXY: '*' })).set.NO_PROXY).toBe('*');
  });
});
