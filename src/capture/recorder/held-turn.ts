import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { dialectOfPath } from '../../core/dialects/endpoints.js';
import { prewarmBody, type Refusal } from '../../core/keep-warm/prewarm.js';
import type { RawHeaders } from '../../recording/redact.js';
import type { WireExchange } from '../../recording/wire.js';
import type { RecordingWriter } from '../../recording/writer.js';
import { unreachable } from '../proxy/forward.js';
import { isPassedOn } from '../proxy/headers.js';
import type { SessionFiles } from '../proxy/session-files.js';
import type { Upstream } from '../proxy/upstream.js';

/** A thread's newest request with its credential, which exists in this process's memory and nowhere else. */
export interface HeldTurn {
  /** Its own entry, then those of its pre-warms. */
  entries: number[];
  writer: RecordingWriter;
  files: SessionFiles;
  lease: string;
  upstream: Upstream;
  path: string;
  method: string;
  headers: RawHeaders;
  body: Buffer;
}

const PATIENCE_MS = 120_000;
/** These describe the original's bytes, or would have the provider answer it again from memory. */
const OF_THE_ORIGINAL = /^(content-length|content-encoding|transfer-encoding|accept|idempotency-key)$/;

function usesApiKey({ headers, upstream }: HeldTurn): boolean {
  const signedIn =
    /^(Bearer sk-ant-oat|AWS4-)/.test(String(headers.authorization)) ||
    /\boauth-/.test(String(headers['anthropic-beta']));
  return !signedIn && !('chatgpt-account-id' in headers) && !/[/.]chatgpt\.com$/.test(upstream.origin);
}

export function prewarmOf(turn: HeldTurn): Buffer | Refusal {
  if (!usesApiKey(turn))
    return { refusal: 'This agent signs in without an API key, and Keep Warm works only with one.' };
  if (turn.method !== 'POST')
    return { refusal: "This thread runs over the agent's own WebSocket, which Keep Warm does not write to." };
  return prewarmBody(turn.body, dialectOfPath(turn.path));
}

/** Sends to the host that the agent chose, with the agent's headers. A failure is an exchange with a `problem`. */
export async function sendPrewarm({ upstream, path, headers }: HeldTurn, request: Buffer): Promise<WireExchange> {
  const kept = Object.entries(headers).filter(([name]) => isPassedOn(name) && !OF_THE_ORIGINAL.test(name));
  const requestHeaders = { ...Object.fromEntries(kept), accept: 'application/json' };
  const sent = {
    method: 'POST',
    url: upstream.origin + path,
    requestHeaders,
    request,
    startedAt: Date.now(),
    keepWarm: true,
  };
  const outgoing = upstream.request('POST', path, requestHeaders).on('error', () => undefined);
  const timer = setTimeout(() => outgoing.destroy(new Error('timed out')), PATIENCE_MS);
  try {
    const [reply] = (await once(outgoing.end(request), 'response')) as [IncomingMessage];
    const began = { status: reply.statusCode!, responseHeaders: reply.headers, firstByteAt: Date.now() };
    return { ...sent, ...began, response: await buffer(reply), endedAt: Date.now() };
  } catch (error) {
    const unanswered = { status: null, responseHeaders: {}, firstByteAt: null, response: Buffer.alloc(0) };
    return {
      ...sent,
      ...unanswered,
      endedAt: Date.now(),
      cutOff: 'upstream',
      problem: unreachable(upstream.origin, error as Error),
    };
  } finally {
    clearTimeout(timer);
  }
}
