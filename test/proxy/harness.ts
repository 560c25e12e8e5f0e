import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, vi } from 'vitest';
import { startProxy } from '../../src/capture/proxy/start-proxy.js';
import { startUpstream } from '../support/http.js';
import { scratchEnvironment } from '../support/programs.js';
import { readRecordings, scratchFolder } from '../support/recordings.js';

export const CLI = resolve('dist/cli.js');

export function closing(server) {
  onTestFinished(() => server.close());
  return server;
}

/** A home with its own state folder, which this process uses too until the test ends. */
export function scratchHome() {
  const home = scratchFolder();
  const [state, dir] = [join(home, 'state'), join(home, 'recordings')];
  vi.stubEnv('WARMTRACE_HOME', state);
  onTestFinished(() => void vi.unstubAllEnvs());
  const recordings = async () => (existsSync(dir) ? readRecordings(dir) : []);
  const exchanges = async () => (await recordings()).flatMap((one) => one.exchanges);
  /** Waits until there are this many. */
  const recorded = (count) =>
    eventually(async () => {
      const all = await exchanges();
      expect(all).toHaveLength(count);
      return all;
    });
  return { home, state, dir, recordings, recorded, env: scratchEnvironment(home, { WARMTRACE_HOME: state }) };
}

export const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 20 });

/** A proxy in this process, in front of a loopback upstream. */
export async function proxied(handler?, options = {}) {
  const scratch = scratchHome();
  const upstream = closing(await startUpstream(handler));
  const proxy = closing(await startProxy({ port: 0, upstream: upstream.url, dir: scratch.dir, env: {}, ...options }));
  return { ...scratch, upstream, proxy, url: `${proxy.url}/v1/messages` };
}

export function startCli(args, { env, home }, extra = {}) {
  const child = spawn(process.execPath, [CLI, ...args], { env: { ...env, ...extra }, cwd: home });
  onTestFinished(() => void child.kill('SIGKILL'));
  return child;
}

export async function runCli(args, scratch, extra = {}) {
  const child = startCli(args, scratch, extra);
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  return { stdout, stderr, status };
}
