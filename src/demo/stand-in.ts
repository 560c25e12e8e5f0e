import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { Session } from '../core/analysis/session.js';
import { Body } from '../core/bytes/body.js';
import { dialectOfPath } from '../core/dialects/endpoints.js';
import type { Usage } from '../core/exchange.js';
import { messageOf } from '../core/input-error.js';
import { parseTree } from '../core/json/tree.js';
import { BYTES_PER_TOKEN } from '../core/prompts/block.js';
import type { Prompt } from '../core/prompts/prompt.js';
import { decodeContent } from '../recording/content-encoding.js';
import { keepHeaders, SIMULATED_HEADER } from '../recording/redact.js';
import { SPELLERS, type Say } from './replies.js';

export interface StandInOptions {
  /** What the model answers. By default it says one sentence and calls no tool. */
  say?: (prompt: Prompt) => Say;
  /** How long the first byte takes. */
  prefillMs?: (usage: Usage) => number;
}

export interface StandIn {
  url: string;
  close(): Promise<void>;
}

const NO_REPLY = { status: null, responseHeaders: {}, response: Buffer.alloc(0), firstByteAt: null, endedAt: null };

function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'content-type': 'application/json', [SIMULATED_HEADER]: '1' }).end(JSON.stringify(body));
}

function refuse(response: ServerResponse, status: number, message: string): void {
  sendJson(response, status, { type: 'error', error: { type: 'invalid_request_error', message } });
}

function sendEvents(response: ServerResponse, events: (object | string)[]): void {
  response.writeHead(200, { 'content-type': 'text/event-stream', [SIMULATED_HEADER]: '1' });
  for (const event of events) {
    const name = typeof event === 'object' && 'type' in event ? `event: ${String(event.type)}\n` : '';
    response.write(`${name}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`);
  }
  response.end();
}

/** A provider on loopback that runs no model. Its counters come from our own cache model, so they prove nothing about it. */
export async function startStandIn(options: StandInOptions = {}): Promise<StandIn> {
  const { say = (): Say => ({ text: 'This reply is simulated.' }), prefillMs = (): number => 0 } = options;
  const session = new Session();

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const startedAt = Date.now();
    const { url = '', method = '', headers } = request;
    const bytes = decodeContent(await buffer(request), headers['content-encoding']);
    if (/count_?tokens|input_tokens/i.test(url)) {
      const tokens = Math.ceil(bytes.length / BYTES_PER_TOKEN);
      return sendJson(response, 200, { input_tokens: tokens, totalTokens: tokens });
    }
    const dialect = dialectOfPath(url);
    const spell = dialect && SPELLERS[dialect];
    const id = `sim_${randomBytes(9).toString('hex')}`;
    const exchange = {
      file: '',
      entry: 0,
      method,
      url,
      requestHeaders: keepHeaders(headers),
      request: Body.of(bytes),
      startedAt,
    };
    const turn = spell && session.answer({ ...exchange, ...NO_REPLY }, id);
    if (!turn) return refuse(response, 404, `The stand-in provider does not serve ${method} ${url.split('?')[0]}.`);
    const prompt = session.promptOf(turn);
    if (!prompt || !turn.usage) return refuse(response, 400, turn.problem ?? 'The request has no body.');

    const said = turn.prewarm ? { text: '' } : say(prompt);
    const output = turn.prewarm ? 0 : Math.ceil(JSON.stringify(said).length / BYTES_PER_TOKEN);
    const { whole, events } = spell({ ...said, id, model: turn.model, usage: { ...turn.usage, output } });
    await sleep(prefillMs(turn.usage));
    if (url.includes('alt=sse') || parseTree(bytes).get('stream')?.raw === 'true') sendEvents(response, events);
    else sendJson(response, 200, whole);
  }

  const server = createServer((request, response) => {
    answer(request, response).catch((error: unknown) => refuse(response, 400, messageOf(error)));
  });
  // 426 makes Codex fall back from WebSocket at once.
  server.on('upgrade', (_request, socket) => socket.end('HTTP/1.1 426 Upgrade Required\r\ncontent-length: 0\r\n\r\n'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
