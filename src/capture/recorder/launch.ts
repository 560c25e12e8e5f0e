import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { WebSocket } from 'ws';
import { InputError } from '../../core/input-error.js';
import { stateDir } from '../../recording/folder.js';
import { quietly } from '../hook/handover.js';
import { dialControl, signed } from './control.js';
import { replaceFile } from './route-files.js';

export interface Connection {
  port: number;
  socket: WebSocket;
}

/** The recorder runs for weeks, so it gets no key from our environment. */
const INHERITED = /^(SYSTEMROOT|LD_LIBRARY_PATH|NODE_USE_SYSTEM_CA|SSL_CERT_DIR)$/i;
/** Socket buffers are freed only by a collection, and a small young generation is collected often. */
const SMALL_HEAP = '--max-semi-space-size=2';
const START_MS = 20_000;
/** Below the ranges from which systems hand out ports. */
const PORTS = { first: 20_000, count: 10_000, tries: 8 };

const portFile = (): string => join(stateDir(), 'port');

export const buildOf = (script: string): string => createHash('sha256').update(readFileSync(script)).digest('hex');

/** The port that the recorder last had, if it has ever run. */
export function savedPort(): number | null {
  return Number(quietly(() => readFileSync(portFile(), 'utf8'))) || null;
}

/** The same list in every window of a user, so that windows which race agree. */
function candidatePorts(): number[] {
  const derived = Array.from(
    { length: PORTS.tries },
    (_, index) => PORTS.first + (parseInt(signed('port', index).slice(0, 8), 16) % PORTS.count),
  );
  return [...new Set([savedPort() ?? derived[0]!, ...derived])];
}

async function launchOn(port: number, script: string): Promise<WebSocket | null> {
  const inherited = Object.entries(process.env).filter(([name]) => INHERITED.test(name));
  const env = { ...Object.fromEntries(inherited), ELECTRON_RUN_AS_NODE: '1', WARMTRACE_HOME: stateDir() };
  const options = { env, cwd: stateDir(), detached: true, windowsHide: true };
  const child = spawn(process.execPath, [SMALL_HEAP, script, String(port)], {
    ...options,
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  // It disconnects once it listens, or has lost the port to another window's recorder.
  await once(child, 'disconnect', { signal: AbortSignal.timeout(START_MS) }).catch(() => child.kill());
  child.unref();
  const found = await dialControl(port);
  return typeof found === 'string' ? null : found;
}

/** Finds this user's recorder, or starts `script` as one. Whatever is returned has proved that it is ours. */
export async function reachRecorder(script: string, fixedPort?: number | null): Promise<Connection> {
  for (const port of fixedPort ? [fixedPort] : candidatePorts()) {
    let found = await dialControl(port);
    // A recorder that is dying resets the connection, and must not be taken for a stranger.
    if (found === 'taken') found = await setTimeout(100).then(() => dialControl(port));
    const socket = found === 'free' ? await launchOn(port, script) : found;
    if (socket === null || socket === 'taken') continue;
    if (savedPort() !== port) quietly(() => replaceFile(portFile(), String(port)));
    return { port, socket };
  }
  throw new InputError(
    fixedPort
      ? `The recorder cannot have port ${fixedPort}, which another program may be using. Choose another port.`
      : `The recorder did not start (${script}).`,
  );
}
