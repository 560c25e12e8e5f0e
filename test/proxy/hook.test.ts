import { copyFileSync, existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { hookEnvironment, installHook } from '../../src/capture/hook/install.js';
import { EVENTS, HOOK, hookedProject, JSON_REPLY, KEY, startProvider } from '../support/hooked.js';

const REQUEST = `{ model: 'm', max_tokens: 9, messages: [{ role: 'user', content: 'é → 😀' }] }`;
const PRELUDE = `import http from 'node:http'; import { once } from 'node:events';
const url = process.env.ANTHROPIC_BASE_URL + '/v1/messages', request = ${REQUEST}, body = JSON.stringify(request);
const post = (to = url, more) => fetch(to, { method: 'POST', body, ...more });
const send = async (to = url) => (await once(http.request(to, { method: 'POST' }).end(body), 'response'))[0];\n`;
const SDKS = `import Anthropic from '@anthropic-ai/sdk'; import OpenAI from 'openai';
const anthropic = new Anthropic(), openai = new OpenAI(), request = ${REQUEST};\n`;

async function setUp() {
  const provider = await startProvider();
  return { provider, ...hookedProject(provider.url) };
}

const markedLines = (code: string) =>
  code.split('\n').flatMap((line, index) => (line.endsWith('//') ? [index + 1] : []));

describe('the official SDKs', () => {
  const calls = `${SDKS}
    await anthropic.messages.create(request); //
    for await (const event of await anthropic.messages.create({ ...request, stream: true })); //
    await anthropic.messages.create(request).withResponse(); //
    await anthropic.messages.stream(request).finalMessage(); //
    await anthropic.beta.messages.stream(request).finalMessage(); //
    await openai.chat.completions.create(request); //
    await openai.chat.completions.stream(request).finalChatCompletion(); //
    async function ask() {
      return await openai.responses.create({ model: 'm', input: 'hi' }); //
    }
    await ask();`;

  test('are recorded byte for byte, without their key, each call with its line', async () => {
    const { provider, project, run } = await setUp();
    const { file, stderr, recordings, exchanges, bodies } = await run(calls);
    expect(stderr).toBe('');
    expect(bodies).toEqual(provider.seen.map(({ body }) => String(body)));
    expect(exchanges.map(({ url }) => url)).toEqual(provider.seen.map(({ url }) => provider.url + url));
    expect(exchanges.slice(0, 2).map(({ response }) => String(response))).toEqual([JSON_REPLY, EVENTS.join('')]);
    expect(exchanges.map(({ callSite }) => callSite)).toMatchObject(markedLines(calls).map((line) => ({ file, line })));
    expect(exchanges.filter(({ cutOff, status }) => cutOff || status !== 200)).toEqual([]);
    expect(recordings.map(({ header }) => header)).toMatchObject([{ title: 'agent.mjs', workspace: project }]);
    expect(exchanges[0].account).toBeTruthy();
    expect(JSON.stringify(exchanges)).not.toContain(KEY);
  });

  test('send the same requests with the hook as without', async () => {
    const { provider, run } = await setUp();
    await run(calls, { flags: [] });
    const bare = provider.seen.splice(0);
    await run(calls);
    expect(bare).toHaveLength(8);
    expect(provider.seen).toEqual(bare);
  });

  test('keep parallel calls apart, and give lines of the TypeScript source', async () => {
    const code = `${SDKS}
      interface Unused { field: string }

      const one = anthropic.messages.stream({ ...request, model: '0' }); //
      const two = openai.chat.completions.stream({ ...request, model: '1' }); //
      const three = anthropic.messages.stream({ ...request, model: '2' }); //
      const ask = async (): Promise<unknown> => await anthropic.messages.create({ ...request, model: '3' }); //
      await Promise.all([one.done(), two.done(), three.done(), ask()]);`;
    const { run } = await setUp();
    const { file, exchanges, bodies } = await run(code, { name: 'agent.mts', flags: ['-r', HOOK, '--import', 'tsx'] });
    const byModel = Object.fromEntries(bodies.map((body, at) => [JSON.parse(body).model, exchanges[at].callSite]));
    expect(Object.values(byModel)).toMatchObject(markedLines(code).map((line) => ({ file, line })));
  });
});

test('records every way of sending a body', async () => {
  const { provider, run } = await setUp();
  const { stderr, exchanges, bodies } = await run(`${PRELUDE}
    import { fetch as packaged, request as undiciRequest } from 'undici';
    await (await fetch(new Request(url, { method: 'POST', body }))).text();
    await (await post(url, { body: new Blob([body]).stream(), duplex: 'half' })).text();
    await (await packaged(url, { method: 'POST', body })).text();
    await (await undiciRequest(url, { method: 'POST', body })).body.dump();
    const reply = await send();
    delete reply.headers['content-encoding']; // As axios does.
    await reply.setEncoding('latin1').toArray();
    const inParts = http.request(url, { method: 'POST' }), reused = Buffer.from(body.slice(0, 9));
    await new Promise((resolve) => inParts.write(reused, resolve));
    reused.fill(0);
    inParts.end(Buffer.from(body.slice(9)).toString('hex'), 'hex');
    await (await once(inParts, 'response'))[0].toArray();`);
  expect(stderr).toBe('');
  expect(bodies).toEqual(Array(6).fill(String(provider.seen[0].body)));
  expect(exchanges.map(({ response, cutOff }) => cutOff ?? String(response))).toEqual(Array(6).fill(JSON_REPLY));
});

test('ignores other traffic, also on a path that a provider has too', async () => {
  const { provider, run } = await setUp();
  const { status, recordings } = await run(`${PRELUDE}
    await post(url + '/count_tokens');
    await fetch(url);
    await post(url.replace('v1', 'channels/7'), { body: '{"content":"hello","messages":[]}' });
    await post(url + '?sessionId=1', { body: JSON.stringify({ jsonrpc: '2.0', params: request }) });
    await post(url.replace('messages', 'responses'), { body: 'name=model' });
    (await send(url.replace('messages', 'upload'))).resume();`);
  expect([status, provider.seen.length, recordings]).toEqual([0, 6, []]);
});

test.each([
  ['fetch', 'client', `for await (const chunk of (await post(url + '?then=stall')).body) break`],
  [
    'an aborted fetch',
    'client',
    `const stop = new AbortController();
    await (await post(url + '?then=stall', { signal: stop.signal })).body.getReader().read(); stop.abort('enough')`,
  ],
  ['fetch', 'upstream', `await (await post(url + '?then=reset')).text().catch(() => {})`],
  ['http', 'client', `const reply = await send(url + '?then=stall'); await once(reply, 'data'); reply.destroy()`],
  ['http', 'upstream', `await (await send(url + '?then=reset')).toArray().catch(() => {})`],
  ['process.exit', 'client', `await once(await send(url + '?then=stall'), 'data'); process.exit()`],
])('keeps the part of a reply that came by %s before the %s cut it off', async (_, cutOff, code) => {
  const { status, exchanges } = await (await setUp()).run(PRELUDE + code);
  expect(status).toBe(0);
  expect(exchanges).toMatchObject([{ cutOff, status: 200, response: Buffer.from(EVENTS[0]) }]);
});

test('leaves errors as they are, and records that no reply came', async () => {
  const { run } = await setUp();
  const code = `${PRELUDE}
    const server = http.createServer().on('connection', (socket) => socket.once('data', () => socket.destroy()));
    await once(server.listen(0, '127.0.0.1').unref(), 'listening');
    const mute = 'http://127.0.0.1:' + server.address().port + '/v1/chat/completions?key=${KEY}';
    await post(mute).catch((error) => console.log(error.message, error.cause.code));
    http.request(mute, { method: 'POST' }).end(body);`;
  const bare = await run(code, { flags: [] });
  const { status, stdout, stderr, exchanges } = await run(code);
  expect([status, stdout]).toEqual([1, bare.stdout]);
  expect(stderr).toContain('socket hang up');
  const unanswered = { status: null, cutOff: 'upstream', problem: expect.stringContaining('no reply') };
  expect(exchanges).toMatchObject([unanswered, unanswered]);
  expect(JSON.stringify(exchanges)).not.toContain(KEY);
});

test('writes while the agent still runs, and before a crash', async () => {
  const { run } = await setUp();
  const { status, exchanges } = await run(`${PRELUDE}
    import { readdirSync } from 'node:fs';
    await (await post()).text();
    while (readdirSync(process.env.WARMTRACE_DIR).length === 0) await new Promise((go) => setTimeout(go, 5));
    await (await post()).text();
    throw new Error('crash');`);
  expect([status, exchanges.length]).toEqual([1, 2]);
});

test('writes a turn before a tool that blocks', async () => {
  const { stdout } = await (
    await setUp()
  ).run(`${PRELUDE}
    import { execFileSync } from 'node:child_process';
    await (await send()).toArray();
    execFileSync(process.execPath, ['-p', 'fs.readdirSync(process.env.WARMTRACE_DIR).join()'], { stdio: 'inherit' });`);
  expect(stdout).toMatch(/\.warmtrace$/m);
});

test('lets the agent run where nothing can be written, and says so once', async () => {
  const { run } = await setUp();
  const code = `${PRELUDE} for (const turn of [1, 2]) console.log(await (await post()).text());`;
  const { status, stdout, stderr } = await run(code, { env: { WARMTRACE_DIR: join(HOOK, 'recordings') } });
  expect([status, stdout]).toEqual([0, `${JSON_REPLY}\n`.repeat(2)]);
  expect(stderr).toMatch(/^warmtrace: a request was sent but not recorded: .*\n$/);
});

test('runs from its installed copy beside other options, once, and only while its lease exists', async () => {
  const { home, dir, project, run } = await setUp();
  vi.stubEnv('WARMTRACE_HOME', join(project, 'state folder'));
  onTestFinished(() => void vi.unstubAllEnvs());
  const [built, lease] = [join(home, 'built.cjs'), join(home, 'lease')];
  writeFileSync(built, 'throw new Error("an older version")');
  installHook(built);
  copyFileSync(HOOK, built);
  const options = { hook: installHook(built), dir, lease };
  rmSync(built);
  writeFileSync(lease, '');
  const env = hookEnvironment({ ...options, env: { NODE_OPTIONS: '--title=mine' } });
  expect(hookEnvironment({ ...options, env })).toEqual(env);

  const code = `${PRELUDE} import { rmSync } from 'node:fs';
    await (await post()).text();
    rmSync(process.env.WARMTRACE_LEASE);
    await (await post()).text();
    console.log(process.title);`;
  const { stdout, exchanges } = await run(code, { env });
  expect([stdout, exchanges.length, existsSync(lease)]).toEqual(['mine\n', 1, false]);
});
