// node:https makes ClientRequests too, so one prototype covers both modules, however they were imported.
import { ClientRequest, type IncomingMessage } from 'node:http';
import { Call } from './call.js';
import { tap } from './tap.js';

const calls = new WeakMap<ClientRequest, Call | undefined>();

function start(request: ClientRequest): Call | undefined {
  const { method, protocol, path } = request;
  // Through a forward proxy, the path is the whole URL.
  const url = path.startsWith('/') ? `${protocol}//${String(request.getHeader('host') ?? request.host)}${path}` : path;
  const addHeader = request.headersSent ? undefined : request.setHeader.bind(request);
  const call = Call.start(method, url, () => request.getHeaders(), addHeader);
  if (call) follow(request, call);
  return call;
}

/** Adds no listener, since having one changes what Node does with a reply or an error. */
function follow(request: ClientRequest, call: Call): void {
  const endByClient = (): void => call.end('client');
  tap(request, 'destroy', endByClient);
  tap(request, 'emit', (event: string, value: unknown) => {
    if (event === 'error') call.end('upstream', value as Error);
    if (event !== 'response') return;
    const response = value as IncomingMessage;
    // A copy, since a library that decompresses the reply deletes its Content-Encoding.
    const headers = { ...response.headers };
    call.replyBegan(response.statusCode!, () => headers);
    tap(response, 'push', (chunk: Buffer | null) => (chunk ? call.received(chunk) : call.end()));
    // Node destroys the reply too, when it has lost the connection.
    tap(response, 'destroy', () => call.end(response.socket.destroyed ? 'upstream' : 'client'));
  });
}

function sent(this: ClientRequest, chunk: unknown, encoding: unknown): void {
  if (!calls.has(this)) calls.set(this, start(this));
  const body = calls.get(this)?.request;
  if (!body || this.writableEnded) return;
  // Bytes are copied, since the caller may use its buffer again.
  if (chunk instanceof Uint8Array) body.add(Buffer.from(chunk));
  else if (typeof chunk !== 'string') return;
  else body.add(typeof encoding === 'string' ? Buffer.from(chunk, encoding as BufferEncoding) : chunk);
}

export function watchHttp(): void {
  tap(ClientRequest.prototype, 'write', sent);
  tap(ClientRequest.prototype, 'end', sent);
}
