import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createServer, request, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { startProxy } from '../capture/proxy/start-proxy.js';
import { RecordingReader } from '../recording/reader.js';
import type { Check } from './doctor.js';

const BODY = JSON.stringify({ model: 'self-test', messages: [{ role: 'user', content: 'Is anyone there?' }] });
const PATIENCE_MS = 5000;

async function recordEcho(upstream: string, dir: string): Promise<string> {
  let file: string | undefined;
  const proxy = await startProxy({ port: 0, upstream, dir, env: {}, onRecording: (path) => (file = path) });
  try {
    const options = { method: 'POST', agent: false, signal: AbortSignal.timeout(PATIENCE_MS) };
    const [reply] = (await once(request(`${proxy.url}/v1/messages`, options).end(BODY), 'response')) as [
      IncomingMessage,
    ];
    if ((await text(reply)) !== BODY) throw new Error(`The proxy answered ${reply.statusCode} in place of the reply.`);
  } finally {
    await proxy.close();
  }
  if (!file) throw new Error(`A request passed the proxy, but nothing was recorded in ${dir}.`);
  return file;
}

/** Sends one request through a proxy of its own to an echo on loopback, and reads it back from the recording. */
export async function selfTest(): Promise<Check[]> {
  const dir = await mkdtemp(join(tmpdir(), 'warmtrace-'));
  const echo = createServer((incoming, outgoing) => incoming.pipe(outgoing));
  try {
    await once(echo.listen(0, '127.0.0.1'), 'listening');
    const file = await recordEcho(`http://127.0.0.1:${(echo.address() as AddressInfo).port}`, dir);
    const recorded: unknown[] = [];
    await new RecordingReader(file).read(({ request, response }) => recorded.push(request?.slice(), response));
    if (recorded.join() !== [BODY, BODY].join()) throw new Error('The recording differs from what was sent.');
    return [{ name: 'Self-test', status: 'ok', detail: 'A loopback request was forwarded, recorded and read back.' }];
  } finally {
    echo.close();
    await rm(dir, { recursive: true, force: true });
  }
}
