import { once } from 'node:events';
import { createServer, ServerResponse, type IncomingMessage } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { setImmediate } from 'node:timers/promises';
import { messageOf } from '../../core/input-error.js';
import { announceProxy } from '../hook/handover.js';
import { forward } from './forward.js';
import { isForeign, rawHead, refuse } from './headers.js';
import type { Target } from './target.js';
import { MAX_HEADER_BYTES } from './upstream.js';
import { forwardWebSocket } from './websocket.js';

export interface ProxyServer {
  port: number;
  url: string;
  /** Cuts what is in flight, and resolves when that has been recorded. */
  close(): Promise<void>;
}

export interface Routing {
  /** Null for a path that leads to no registered upstream. */
  targetOf(path: string): Target | null;
  /** May take a WebSocket for itself. */
  intercept?(request: IncomingMessage): boolean;
}

export const loopbackUrl = (port: number): string => `http://127.0.0.1:${port}`;

/** Listens on loopback. Port 0 takes a free one. */
export async function serveProxy(port: number, routing: Routing): Promise<ProxyServer> {
  function serve(request: IncomingMessage, response: ServerResponse, pass: (target: Target) => void): void {
    try {
      if (isForeign(request)) return refuse(response, 403, 'only programs on this machine may use the proxy.');
      const target = request.url!.startsWith('/') ? routing.targetOf(request.url!) : null;
      if (target) pass(target);
      else refuse(response, 404, 'this address leads to no upstream. Start capture again and open a new terminal.');
    } catch (error) {
      refuse(response, 502, `the request could not be passed on (${messageOf(error)}).`);
    }
  }

  // No timeout of ours: a model may think for many minutes, and an idle connection is the client's to close.
  const options = { requestTimeout: 0, keepAliveTimeout: 0, maxHeaderSize: MAX_HEADER_BYTES };
  const server = createServer(options, (request, response) =>
    serve(request, response, (target) => forward(request, response, target)),
  );

  server.on('upgrade', (request, socket: Socket, head) => {
    socket.on('error', () => socket.destroy()).unshift(head);
    if (request.headers.upgrade?.toLowerCase() !== 'websocket') {
      // An offer of HTTP/2, as Java's client makes, is declined by reading the request again without it.
      const headers = request.rawHeaders.filter((_, index, all) => !/^upgrade$/i.test(all[index - (index % 2)]!));
      socket.unshift(rawHead(`${request.method} ${request.url} HTTP/1.1`, headers));
      return void server.emit('connection', socket);
    }
    if (!isForeign(request) && routing.intercept?.(request)) return;
    const response = new ServerResponse(request).on('finish', () => socket.destroySoon());
    response.shouldKeepAlive = false;
    response.assignSocket(socket);
    serve(request, response, (first) =>
      forwardWebSocket(request, response, () => routing.targetOf(request.url!) ?? first),
    );
  });

  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  await once(server.listen(port, '127.0.0.1'), 'listening');
  // Such as running out of file handles for one connection, which must not end the others.
  server.on('error', () => undefined);
  const bound = (server.address() as AddressInfo).port;
  const withdraw = announceProxy(bound);
  return {
    port: bound,
    url: loopbackUrl(bound),
    async close() {
      withdraw();
      server.close();
      await Promise.all([...sockets].map((socket) => new Promise((done) => socket.destroy().on('close', done))));
      await setImmediate();
    },
  };
}
