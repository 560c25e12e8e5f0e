import { once } from 'node:events';
import { expect, test } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { prose } from '../support/loop.js';
import { proxied } from './harness.js';

const create = (fields) => JSON.stringify({ type: 'response.create', model: 'gpt-5.6', ...fields });
const eventsOf = (exchange) => String(exchange.response).trim().split('\n').map(JSON.parse);

async function connected(perMessageDeflate = false) {
  const harness = await proxied();
  const sockets = new WebSocketServer({ server: harness.upstream.server, perMessageDeflate });
  const headers = { authorization: 'Bearer planted-key', 'session-id': 's1' };
  const client = new WebSocket(`${harness.proxy.url}/v1/responses`, { headers, perMessageDeflate });
  const [[server, request]] = await Promise.all([once(sockets, 'connection'), once(client, 'open')]);
  /** Resolves when the other side has it, and checks that it is unchanged. */
  const pass = async (from, to, text) => {
    from.send(text);
    expect(String((await once(to, 'message'))[0])).toBe(text);
  };
  const say = (event, indent = 0) => pass(server, client, JSON.stringify(event, null, indent));
  return { ...harness, client, server, request, say, ask: (text) => pass(client, server, text) };
}

test.each([false, true, { serverNoContextTakeover: true, clientMaxWindowBits: 10 }])(
  'each turn is recorded when it ends, while the socket stays open (deflate: %j)',
  async (deflate) => {
    const { client, request, ask, say, recorded } = await connected(deflate);
    expect([request.headers.authorization, client.extensions]).toEqual([
      'Bearer planted-key',
      deflate ? 'permessage-deflate' : '',
    ]);
    for (const turn of [1, 2, 3]) {
      const frame = create({ input: prose(200_000, turn) });
      const events = [
        { type: 'response.created' },
        { type: 'response.completed', response: { id: prose(3000, turn) } },
      ];
      await ask(frame);
      for (const event of events) await say(event, 2);
      const exchange = (await recorded(turn)).at(-1);
      expect([String(exchange.request.slice()), eventsOf(exchange), exchange.status]).toEqual([frame, events, 101]);
    }
    expect(client.readyState).toBe(WebSocket.OPEN);
  },
);

test('interleaved streams are told apart, and a turn that the upstream drops is kept as cut off', async () => {
  const { client, server, ask, say, recorded } = await connected();
  await ask(create({ stream_id: 'a' }));
  await ask(create({ stream_id: 'b' }));
  await say({ type: 'response.created', stream_id: 'a' });
  await say({ type: 'response.failed', stream_id: 'b' });
  server.terminate();
  await once(client, 'close');
  expect((await recorded(2)).map((exchange) => [eventsOf(exchange), exchange.cutOff])).toEqual([
    [[{ type: 'response.failed', stream_id: 'b' }], undefined],
    [[{ type: 'response.created', stream_id: 'a' }], 'upstream'],
  ]);
});

test('a close code passes through', async () => {
  const { client, server } = await connected();
  client.close(4321, 'done');
  expect((await once(server, 'close'))[0]).toBe(4321);
});

test('a refused upgrade keeps its status, and is no turn', async () => {
  const { proxy, upstream, recordings } = await proxied((_request, response) => response.writeHead(426).end());
  const statusOf = async (options = {}) =>
    (await once(new WebSocket(`${proxy.url}/v1/responses`, options), 'unexpected-response'))[1].statusCode;
  expect([await statusOf(), await statusOf({ origin: 'http://page.test' })]).toEqual([426, 403]);
  await upstream.close();
  expect([await statusOf(), await recordings()]).toEqual([502, []]);
});
