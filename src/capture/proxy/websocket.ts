import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { dialectOfPath } from '../../core/dialects/endpoints.js';
import { relayReply } from './forward.js';
import { passedOn, rawHead } from './headers.js';
import type { Target } from './target.js';
import { WebSocketTurns } from './websocket-turns.js';

/** Joins two sockets byte for byte. A refused upgrade goes back as the ordinary reply that it is. */
export function forwardWebSocket(request: IncomingMessage, response: ServerResponse, target: () => Target): void {
  const client: Duplex = request.socket;
  const { upstream, path } = target();
  const outgoing = upstream.request('GET', path, { ...passedOn(request), Connection: 'Upgrade', Upgrade: 'websocket' });
  relayReply(outgoing, response, upstream.origin);
  outgoing.on('upgrade', (reply, server, head) => {
    response.detachSocket(request.socket);
    server.setTimeout(0).setNoDelay().unshift(head);
    client.write(rawHead(`HTTP/1.1 101 ${reply.statusMessage}`, reply.rawHeaders));
    client.pipe(server).pipe(client);
    server.on('error', () => client.destroy()).on('close', () => client.end());
    client.on('close', () => server.destroySoon());
    if (!dialectOfPath(path)) return;
    const handshake = { url: upstream.origin + path, requestHeaders: request.headers, responseHeaders: reply.headers };
    // Asked at each turn, since capture can be started or stopped while the socket lives.
    const turns = new WebSocketTurns(handshake, (exchange) => target().record?.(exchange, { socket: client }));
    for (const [socket, side] of [[client, 'client'] as const, [server, 'upstream'] as const]) {
      socket.on('data', (bytes: Buffer) => turns.hear(side, bytes));
      socket.on('end', () => turns.close(side)).on('close', () => turns.close(side));
    }
  });
  outgoing.end();
}
