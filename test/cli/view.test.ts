import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { get } from 'node:http';
import { join } from 'node:path';
import { createBirpc } from 'birpc';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { startViewer } from '../../src/inspector/browser/viewer.js';
import { root, scratchEnvironment } from '../support/programs.js';
import { scratchFolder } from '../support/recordings.js';
import { scriptedSession } from '../support/scripted-session.js';

const cli = join(root, 'dist/cli.js');

function recording(dir = scratchFolder(), title = 'agent.ts') {
  const file = join(dir, `${title}.warmtrace`);
  scriptedSession(file, { title })();
  return file;
}

async function viewer() {
  const started = await startViewer({ paths: [recording()] });
  onTestFinished(() => started.close());
  return started;
}

async function statusOf(url: string, headers = {}) {
  const [response] = await once(get(url, { headers }), 'response');
  return response.resume().statusCode;
}

/** Speaks to the viewer as a page does. */
async function connect(url: string, options = {}) {
  const socket = new WebSocket(url.replace('http', 'ws'), options);
  await once(socket, 'open');
  onTestFinished(() => socket.terminate());
  const [updates, changes] = [[], []];
  const host = createBirpc(
    { update: (update) => updates.push(update), findings() {}, sessionsChanged: () => changes.push(1) },
    {
      post: (data) => socket.send(data),
      on: (listener) => socket.on('message', listener),
      serialize: JSON.stringify,
      deserialize: JSON.parse,
    },
  );
  await host.ready();
  return { host, updates, changes };
}

test('it answers only with the secret, a loopback Host and its own Origin', async () => {
  const { url } = await viewer();
  const { origin } = new URL(url);
  expect(await statusOf(`${url}webview.js`)).toBe(200);
  expect(await statusOf(`${origin}/webview.js`)).toBe(403);
  expect(await statusOf(`${origin}/${'x'.repeat(32)}/`)).toBe(403);
  expect(await statusOf(url, { host: 'rebound.invalid' })).toBe(403);
  expect(await statusOf(url, { origin: 'http://127.0.0.1:1' })).toBe(403);
  await expect(connect(`${origin}/`)).rejects.toThrow('403');
  await expect(connect(url, { origin: 'http://127.0.0.1:1' })).rejects.toThrow('403');
});

test('the address given to the browser works once', async () => {
  const { launchUrl } = await viewer();
  expect([await statusOf(launchUrl), await statusOf(launchUrl)]).toEqual([302, 403]);
});

test('a page cannot open a file that the viewer was not started on', async () => {
  const { url } = await viewer();
  const { updates } = await connect(`${url}?${new URLSearchParams({ session: recording() })}`);
  await expect.poll(() => updates.at(-1).summary.status.message).toContain('is not among the sessions');
  expect(updates.flatMap(({ rows }) => rows)).toEqual([]);
});

test('with no path, it lists recordings as they appear', async () => {
  const home = scratchFolder();
  const dir = join(home, 'recordings');
  const child = spawn(process.execPath, [cli, 'view', '--no-open', '--dir', dir], { env: scratchEnvironment(home) });
  onTestFinished(() => void child.kill());
  const [url] = /http:\S+/.exec(String(await once(child.stdout, 'data')));
  const { host, changes } = await connect(url);
  expect(await host.listSessions()).toEqual([]);
  recording(dir, 'later.ts');
  await expect.poll(() => host.listSessions(), { timeout: 15_000 }).toMatchObject([{ title: 'later.ts' }]);
  expect(changes).not.toEqual([]);
});

test('a path with no session is refused at once', () => {
  const home = scratchFolder();
  const { status, stderr } = spawnSync(process.execPath, [cli, 'view', '--no-open', home], {
    env: scratchEnvironment(home),
    encoding: 'utf8',
  });
  expect([status, stderr]).toEqual([2, expect.stringContaining(home)]);
});
