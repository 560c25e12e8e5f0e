// Node's fetch and the undici package publish each request here, so neither fetch nor a Response is ever replaced.
import { subscribe } from 'node:diagnostics_channel';
import type { RawHeaders } from '../../recording/redact.js';
import { Call } from './call.js';
import { quietly } from './handover.js';
import { tap } from './tap.js';

type Chunk = Uint8Array | string;
type HeaderList = (string | Buffer | string[])[];

interface Request {
  origin: string | URL;
  method: string;
  path: string;
  /** Names and values in turn; in undici 5, the lines themselves. */
  headers: HeaderList | string;
  addHeader(name: string, value: string): void;
  onBodySent(chunk: Chunk): void;
  onData?: (chunk: Buffer) => unknown;
}

interface Message {
  request: Request;
  response: { statusCode: number; headers: HeaderList };
  chunk: Buffer;
  error: Error;
}

const calls = new WeakMap<Request, Call>();

function headersOf(headers: HeaderList | string): RawHeaders {
  const list = typeof headers === 'string' ? headers.split(/\r\n|(?<=^[^:\r\n]+): /m) : headers;
  const named: Record<string, string> = {};
  for (let index = 0; index + 1 < list.length; index += 2) {
    named[String(list[index]).toLowerCase()] = String(list[index + 1]);
  }
  return named;
}

function start({ request }: Message): void {
  const { method, origin, path } = request;
  // Through a forward proxy, the path is the whole URL.
  const url = path.startsWith('/') ? String(origin).replace(/\/$/, '') + path : path;
  const call = Call.start(method, url, () => headersOf(request.headers), request.addHeader.bind(request));
  if (!call) return;
  calls.set(request, call);
  tap(request, 'onBodySent', (chunk: Chunk) => call.request.add(chunk));
  // Undici 8 has no such method, and publishes the chunks instead.
  if (request.onData) tap(request, 'onData', (chunk: Buffer) => call.received(chunk));
}

export function watchFetch(): void {
  const listen = (event: string, listener: (message: Message) => unknown): void =>
    subscribe(`undici:request:${event}`, (message) => quietly(() => listener(message as Message)));

  listen('create', start);
  listen('headers', ({ request, response }) => {
    calls.get(request)?.replyBegan(response.statusCode, () => headersOf(response.headers));
  });
  listen('bodyChunkReceived', ({ request, chunk }) => request.onData ?? calls.get(request)?.received(chunk));
  listen('trailers', ({ request }) => calls.get(request)?.end());
  listen('error', ({ request, error }) => {
    // An abort carries whatever reason the caller gave. The network's errors have a code.
    const code = (error as NodeJS.ErrnoException | undefined)?.code;
    calls.get(request)?.end(typeof code === 'string' && !/ABORT(ED|_ERR)?$/.test(code) ? 'upstream' : 'client', error);
  });
}
