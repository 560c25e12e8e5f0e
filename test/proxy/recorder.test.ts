import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { quitRecorder, recorderStatus } from '../../src/capture/recorder/client.js';
import { REPLY, send, startUpstream } from '../support/http.js';
import { agentLoop, prose, seededRandom } from '../support/loop.js';
import { CLI, closing, eventually, runCli, scratchHome } from './harness.js';
import { editorUser, messagesUrl, RECORDER } from './recorder-harness.js';

test('a terminal works through a reload, a closed window and Stop Capture', async () => {
  const { home, openWindow, recorded, recordings } = await editorUser();
  const first = await openWindow();
  const url = messagesUrl(first);
  first.detach();
  expect((await send(url)).text).toBe(REPLY);
  const reloaded = await openWindow();
  expect(reloaded.state).toEqual(first.state);
  reloaded.stop();
  expect((await send(url)).text).toBe(REPLY);
  await openWindow();
  await send(url, '{"again":1}');
  await recorded(2);
  expect(await recordings()).toMatchObject([{ header: { workspace: home }, bodies: ['{}', '{"again":1}'] }]);
});

test('windows that race share one recorder, and each has its own upstream and recording', async () => {
  const { home, env, upstream, openWindow, recordings } = await editorUser();
  const gateway = closing(await startUpstream());
  const other = { workspaces: [join(home, 'other')], env: { ...env, ANTHROPIC_BASE_URL: gateway.url } };
  const windows = await Promise.all([openWindow(), openWindow(other), openWindow(), openWindow()]);
  expect(new Set(windows.map(({ state }) => state.port)).size).toBe(1);
  await send(messagesUrl(windows[0]), '{"window":0}');
  await send(messagesUrl(windows[1]), '{"window":1}');
  expect([upstream, gateway].map(({ seen }) => seen.map(({ body }) => String(body)))).toEqual([
    ['{"window":0}'],
    ['{"window":1}'],
  ]);
  expect((await recordings()).map(({ header }) => header.workspace)).toEqual([home, join(home, 'other')]);
});

test('forwards to registered upstreams only, and obeys only who can read the secret', async () => {
  const { upstream, openWindow } = await editorUser();
  const { port } = (await openWindow()).state;
  for (const path of ['/v1/messages', '/wt-0123456789abcdef/v1/messages', `/${upstream.url}/v1/messages`]) {
    expect((await send(`http://127.0.0.1:${port}${path}`)).status).toBe(404);
  }
  const { pid } = await recorderStatus();
  const stranger = new WebSocket(`ws://127.0.0.1:${port}/warmtrace-control`);
  const [[{ headers }]] = await Promise.all([once(stranger, 'upgrade'), once(stranger, 'open')]);
  stranger.send(headers['x-warmtrace-proof']);
  stranger.send(JSON.stringify({ t: 'q', i: '1', m: 'quit', a: [true] }));
  await once(stranger, 'close');
  expect([upstream.seen, (await recorderStatus()).pid]).toEqual([[], pid]);
});

test('killed at random moments, it comes back on its port, and every finished turn survives', async () => {
  const { home, openWindow, recordings } = await editorUser();
  const closed = await openWindow({ workspaces: [join(home, 'closed')] });
  closed.detach();
  const { port } = (await openWindow()).state;
  const random = seededRandom(7);
  const finished = [];
  for (let round = 0; round < 6; round++) {
    const { pid } = await eventually(async () => (await recorderStatus()) ?? expect.unreachable());
    let killed;
    for (const request of agentLoop({ turns: 1000, seed: round, stepBytes: 500 })) {
      const body = JSON.stringify(request);
      if ((await send(messagesUrl(closed), body).catch(() => null))?.status !== 200) break;
      finished.push(body);
      killed ??= setTimeout(random() * 60).then(() => process.kill(pid, 'SIGKILL'));
    }
    await killed;
    await eventually(async () =>
      expect(await recorderStatus()).toMatchObject({ port, pid: expect.not.toBeOneOf([pid]) }),
    );
  }
  const stored = new Set((await recordings()).flatMap(({ bodies }) => bodies));
  expect([finished.length >= 6, finished.filter((body) => !stored.has(body)).length]).toEqual([true, 0]);
});

test('a program that takes the port gets no variable pointed at it, though it answers the challenge', async () => {
  const { openWindow } = await editorUser();
  const first = await openWindow();
  const { port } = first.state;
  first.detach();
  await quitRecorder();
  await eventually(async () => expect(await recorderStatus()).toBeNull());
  const squatter = closing(await startUpstream(undefined, undefined, port));
  new WebSocketServer({ server: squatter.server }).on('headers', (headers, request) =>
    headers.push(`x-warmtrace-proof: ${request.headers['x-warmtrace-challenge']}`),
  );
  await expect(openWindow({ port })).rejects.toThrow(/another program/);
  const second = await openWindow();
  expect(Object.values(second.state.set).join()).not.toContain(`:${port}`);
  expect([(await send(messagesUrl(second))).text, squatter.seen]).toEqual([REPLY, []]);
});

test('a window withdraws its variables while the recorder is gone, and moves on if the port is taken', async () => {
  const { state, openWindow } = await editorUser();
  const capture = await openWindow();
  const { port, pid } = await recorderStatus();
  rmSync(join(state, 'recorder.cjs'));
  process.kill(pid, 'SIGKILL');
  await eventually(() => expect(capture.state).toMatchObject({ set: {}, problem: expect.stringMatching(/not start/) }));
  closing(await startUpstream(undefined, undefined, port));
  writeFileSync(join(state, 'recorder.cjs'), readFileSync(RECORDER));
  await eventually(() => expect(capture.state.problem).toContain(`took port ${port}`));
  expect([capture.state.port === port, (await send(messagesUrl(capture))).text]).toEqual([false, REPLY]);
});

test('an update waits for an idle recorder, and removing the extension stops nothing', async () => {
  const { home, openWindow } = await editorUser();
  const installed = (name) => {
    writeFileSync(join(home, name), `${readFileSync(RECORDER)}\n// ${name}`);
    return { recorderScript: join(home, name) };
  };
  (await openWindow()).detach();
  const idle = await recorderStatus();
  const updated = await openWindow(installed('second.cjs'));
  const busy = await recorderStatus();
  expect([busy.port, busy.build === idle.build]).toEqual([idle.port, false]);
  await send(messagesUrl(updated));
  await openWindow(installed('third.cjs'));
  expect((await recorderStatus()).pid).toBe(busy.pid);
  for (const name of ['second.cjs', 'third.cjs']) rmSync(join(home, name));
  process.kill(busy.pid, 'SIGKILL');
  await eventually(async () => expect((await send(messagesUrl(updated))).text).toBe(REPLY));
});

test('a folder that cannot be written is reported until it can, and traffic passes', async () => {
  const { dir, openWindow, recorded } = await editorUser();
  const problems = [];
  const capture = await openWindow({ onChange: ({ problem }) => problems.push(problem) });
  writeFileSync(dir, '');
  expect((await send(messagesUrl(capture))).text).toBe(REPLY);
  await eventually(() => expect(capture.state.problem).toMatch(/forwarded but not recorded/));
  rmSync(dir);
  await send(messagesUrl(capture));
  await recorded(1);
  await eventually(() => expect(problems).toEqual([null, expect.stringContaining(dir), null]));
});

test.skipIf(process.platform === 'win32')('a disk that fills in mid-record costs that record alone', async () => {
  const { dir, env, recorded, recordings } = scratchHome();
  const upstream = closing(await startUpstream());
  const command = [process.execPath, CLI, 'proxy', '--port', '0', '--upstream', upstream.url, '--dir', dir];
  const proxy = spawn('sh', ['-c', 'ulimit -f 64; exec "$@"', 'sh', ...command], { env });
  onTestFinished(() => void proxy.kill('SIGKILL'));
  const [url] = /http:\S+\d/.exec((await once(proxy.stdout, 'data'))[0]);
  const bodies = [1000, 900_000, 2000].map((length) => prose(length, 1));
  const headers = { 'session-id': 's' };
  for (const body of bodies) expect((await send(`${url}/v1/messages`, body, { headers })).text).toBe(REPLY);
  await recorded(2);
  expect(await recordings()).toMatchObject([{ bodies: [bodies[0], bodies[2]], notices: [] }]);
  proxy.kill();
  expect((await proxy.stderr.toArray()).join('')).toMatch(/not recorded.*EFBIG[^]*Recording again/);
});

test('`run` in a captured terminal records once, and a proxy password stays off the disk', async () => {
  const user = await editorUser();
  const capture = await user.openWindow({
    env: { ...user.env, OPENAI_BASE_URL: 'https://127.0.0.1:1', HTTPS_PROXY: 'http://me:PLANTED@127.0.0.1:1' },
  });
  const agent =
    "fetch(process.env.ANTHROPIC_BASE_URL + '/v1/messages', { method: 'POST', body: '{}' }).then((r) => r.text())";
  await runCli(['run', '--dir', user.dir, '--', 'node', '-e', agent], user, capture.state.set);
  expect((await user.recorded(1))[0].url).toBe(`${user.upstream.url}/v1/messages`);
  const routes = readdirSync(join(user.state, 'routes')).map((name) =>
    readFileSync(join(user.state, 'routes', name), 'utf8'),
  );
  expect(routes.join()).toContain('"proxy":"http://127.0.0.1:1"');
  expect(routes.join()).not.toContain('PLANTED');
});
