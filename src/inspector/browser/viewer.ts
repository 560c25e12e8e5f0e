import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { WebSocketServer, type WebSocket } from 'ws';
import { fixPrompt } from '../fix-prompt.js';
import { readPageBundle } from '../page/bundle.js';
import { pageHtml } from '../page/html.js';
import { servePage, type ServedPage } from '../page/serve.js';
import { Shelf, type ShelfOptions } from './shelf.js';

export interface Viewer {
  /** Holds the secret: whoever has it can read the sessions. */
  url: string;
  /** Leads to `url`, once. For a command line, which other users of the machine can see. */
  launchUrl: string;
  close(): Promise<void>;
}

/** Any port, since a tunnel may forward another one. A rebound DNS name is what this keeps out. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/;
const MOST_MESSAGE_BYTES = 2 ** 20;

const newSecret = (): string => randomBytes(24).toString('base64url');

function matches(given: string, secret: string): boolean {
  const bytes = Buffer.from(given);
  return bytes.length === secret.length && timingSafeEqual(bytes, Buffer.from(secret));
}

/** The parts of `/KEY/FILE?QUERY`, or null for a request that another site made. */
function routeOf({
  url = '',
  headers: { host = '', origin },
}: IncomingMessage): { key: string; file?: string; session: string | null } | null {
  if (!LOOPBACK_HOST.test(host) || (origin !== undefined && origin !== `http://${host}`)) return null;
  const [, key = '', file, query] = /^\/([^/?]*)(?:\/([^?]*))?(\?.*)?$/.exec(url) ?? [];
  return { key, file, session: new URLSearchParams(query).get('session') };
}

async function attach(socket: WebSocket, shelf: Shelf, path: string, pages: Set<ServedPage>): Promise<void> {
  // The page speaks first, so it must not be heard until someone listens.
  socket.pause();
  socket.on('error', () => socket.terminate());
  const closed = new Promise((resolve) => socket.on('close', resolve));
  const loan = shelf.borrow(path);
  const live = await loan.live;
  const page = servePage(
    live,
    {
      post: (message) => socket.send(message),
      on: (listener) => socket.on('message', (data: Buffer) => listener(data.toString())),
    },
    { listSessions: () => shelf.list(), fixPrompt: (finding) => fixPrompt(live.session, finding) },
  );
  pages.add(page);
  socket.resume();
  await closed;
  pages.delete(page);
  page.close();
  loan.giveBack();
}

/** Serves the inspector to a browser on this machine. */
export async function startViewer(options: ShelfOptions & { port?: number }): Promise<Viewer> {
  const { script, style } = await readPageBundle();
  const pages = new Set<ServedPage>();
  const shelf = new Shelf(options, () => pages.forEach((page) => page.sessionsChanged()));
  const secret = newSecret();
  const ticket = { key: newSecret(), used: false };

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const send = (status: number, type: string, body: string, headers = {}): void => {
      const guards = { 'cache-control': 'no-store', 'x-content-type-options': 'nosniff', 'x-frame-options': 'DENY' };
      response.writeHead(status, { 'content-type': `${type}; charset=utf-8`, ...guards, ...headers }).end(body);
    };
    const redirect = (query = ''): void => send(302, 'text/plain', '', { location: `/${secret}/${query}` });
    const route = routeOf(request);
    if (route && !ticket.used && matches(route.key, ticket.key)) {
      ticket.used = true;
      return redirect();
    }
    if (!route || !matches(route.key, secret)) {
      return send(403, 'text/plain', 'Open the whole address that warmtrace printed.\n');
    }
    if (route.file === undefined) return redirect();
    if (route.file === 'webview.js') return send(200, 'text/javascript', script);
    if (route.file === 'webview.css') return send(200, 'text/css', style);
    if (route.file !== '') return send(404, 'text/plain', 'Not found\n');
    // The address names its session, so that a reload stays on it when a newer one appears.
    const [newest] = route.session === null ? await shelf.list() : [];
    if (newest) return redirect(`?${new URLSearchParams({ session: newest.path }).toString()}`);
    send(
      200,
      'text/html',
      pageHtml({ script: 'webview.js', style: 'webview.css', connect: `ws://${request.headers.host}` }),
    );
  }

  const server = createServer((request, response) => void answer(request, response).catch(() => response.destroy()));
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MOST_MESSAGE_BYTES });
  server.on('upgrade', (request, socket, head) => {
    const route = routeOf(request);
    if (route && matches(route.key, secret)) {
      sockets.handleUpgrade(request, socket, head, (client) => void attach(client, shelf, route.session ?? '', pages));
    } else {
      socket.on('error', () => socket.destroy()).end('HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n');
    }
  });

  try {
    await shelf.list();
    await once(server.listen(options.port ?? 0, '127.0.0.1'), 'listening');
  } catch (error) {
    shelf.close();
    throw error;
  }
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url: `${origin}/${secret}/`,
    launchUrl: `${origin}/${ticket.key}`,
    async close() {
      for (const client of sockets.clients) client.terminate();
      shelf.close();
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  };
}
