import { once } from 'node:events';
import { Agent, createServer, request as httpRequest } from 'node:http';
import { createServer as createTcpServer } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { startProxy } from '../../src/capture/proxy/start-proxy.js';
import { MAX_BODY_BYTES } from '../../src/core/limits.js';
import { begin, listen, REPLY, send } from '../support/http.js';
import { agentLoop } from '../support/loop.js';
import { closing, eventually, proxied, scratchHome } from './harness.js';
import { statSync } from 'node:fs';

/** A zstd frame of raw blocks, which every decoder must read. */
function zstd(bytes, windowByte = 0x38) {
  const blocks = [];
  for (let at = 0; at < bytes.length; at += 2 ** 16) {
    const block = bytes.subarray(at, at + 2 ** 16);
    const head = Buffer.alloc(3);
    head.writeUIntLE(block.length * 8 + Number(at + block.length === bytes.length), 0, 3);
    blocks.push(head, block);
  }
  return Buffer.concat([Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, windowByte]), ...blocks]);
}

test('path, headers, bytes and status pass unchanged in both directions', async () => {
  const { proxy, upstream, recorded } = await proxied((_request, response) => {
    response.sendDate = false;
    response.writeHead(429, 'Slow Down', { 'Set-Cookie': ['a=1', 'b=2'], 'retry-after': '3', 'Content-Length': 2 });
    response.end('no');
  });
  const body = Buffer.concat([Buffer.from('{ "b":1,\r\n"a":"é\\u00e9'), Buffer.from([0xff, 0])]);
  const headers = { 'X-Api-Key': 'k', 'Anthropic-Beta': ['one', 'two'] };
  const reply = await send(proxy.url, body, { headers, path: '/a/../%2f//v1/messages?beta=true' });
  expect(upstream.seen[0]).toMatchObject({ url: '/a/../%2f//v1/messages?beta=true', body });
  expect(upstream.seen[0].rawHeaders).toEqual([
    ...['Host', `127.0.0.1:${upstream.port}`, 'X-Api-Key', 'k', 'Anthropic-Beta', 'one', 'Anthropic-Beta', 'two'],
    ...['Content-Length', String(body.length), 'Connection', 'keep-alive'],
  ]);
  expect([reply.status, reply.text]).toEqual([429, 'no']);
  expect(reply.headers).toEqual({
    'set-cookie': ['a=1', 'b=2'],
    'retry-after': '3',
    'content-length': '2',
    connection: 'close',
  });
  const [exchange] = await recorded(1);
  expect([exchange.status, exchange.request.slice(), String(exchange.response)]).toEqual([429, body, 'no']);
});

test('headers and each chunk arrive before the next is sent, empty chunks and silences included', async () => {
  let upstreamResponse;
  const { url, recorded } = await proxied((_request, response) => (upstreamResponse = response).flushHeaders());
  const response = await begin(url);
  const chunks = response[Symbol.asyncIterator]();
  for (const event of [': ping\n\n', 'data: 1\n\n', 'data: 2\n\n']) {
    upstreamResponse.write('');
    upstreamResponse.write(event);
    expect(String((await chunks.next()).value)).toBe(event);
  }
  // Longer than the proxy lets an idle connection live.
  await setTimeout(4300);
  upstreamResponse.end('data: 3\n\n');
  expect(String((await chunks.next()).value)).toBe('data: 3\n\n');
  const [{ response: stored, startedAt, firstByteAt, endedAt, cutOff }] = await recorded(1);
  expect(String(stored)).toBe(': ping\n\ndata: 1\n\ndata: 2\n\ndata: 3\n\n');
  expect([startedAt <= firstByteAt, firstByteAt < endedAt, cutOff]).toEqual([true, true, undefined]);
});

test('only model calls are recorded', async () => {
  const { proxy, url, upstream, recorded } = await proxied();
  await send(`${url}/count_tokens`);
  await send(`${proxy.url}/oauth/token`);
  await send(`${proxy.url}/v1/models`, '', { method: 'GET' });
  await send(url, '', { method: 'HEAD' });
  await send(url);
  expect([upstream.seen.length, (await recorded(1))[0].url]).toEqual([5, `${upstream.url}/v1/messages`]);
});

describe('compressed bodies', () => {
  test.each([
    ['gzip', gzipSync],
    ['br', (bytes) => brotliCompressSync(bytes, { params: { 1: 4 } })],
    ['deflate', deflateSync],
    ['deflate', deflateRawSync],
    ['zstd', zstd],
    ['gzip, zstd', (bytes) => zstd(gzipSync(bytes))],
  ])('%s passes as it is, and costs disk only for what is new', async (encoding, compress) => {
    const headers = { 'content-encoding': encoding };
    const packed = compress(Buffer.from(REPLY));
    const { url, upstream, recorded, recordings } = await proxied((_, response) =>
      response.writeHead(200, headers).end(packed),
    );
    const bodies = [...agentLoop({ turns: 10 })].map((request) => JSON.stringify(request));
    for (const body of bodies) {
      const sent = compress(Buffer.from(body));
      expect((await send(url, sent, { headers })).bytes).toEqual(packed);
      expect(upstream.seen.at(-1).body.equals(sent)).toBe(true);
    }
    expect(String((await recorded(10))[9].response)).toBe(REPLY);
    const [recording] = await recordings();
    expect(recording.bodies).toEqual(bodies);
    expect(statSync(recording.file).size).toBeLessThan(bodies.at(-1).length / 2);
  });

  test.each([
    ['gzip', () => Buffer.from('{"plain":1}'), /not valid gzip/],
    ['zstd', () => Buffer.from('{"plain":1}'), /not valid zstd/],
    ['zstd', () => zstd(Buffer.from('{"a":"a window of a gigabyte"}'), 0xa0), /window is too large/],
    ['constructor', () => Buffer.from('{}'), /encoding, constructor, is not known/],
    ['gzip', () => Buffer.concat(Array(129).fill(gzipSync(Buffer.alloc(2 ** 20)))), /larger than .* when decompressed/],
    ['identity', () => Buffer.alloc(MAX_BODY_BYTES + 1), /larger than/],
  ])('an unreadable %s body is forwarded and recorded with the reason', async (encoding, make, reason) => {
    const { url, upstream, recorded } = await proxied();
    const body = make();
    expect((await send(url, body, { headers: { 'content-encoding': encoding } })).text).toBe(REPLY);
    expect(upstream.seen[0].body.equals(body)).toBe(true);
    expect(await recorded(1)).toMatchObject([{ request: null, status: 200, problem: expect.stringMatching(reason) }]);
  });
});

describe('faults', () => {
  test('a dead upstream gives a 502 that names it, and the request is kept whole', async () => {
    const { url, upstream, recorded } = await proxied();
    await upstream.close();
    const body = 'x'.repeat(5e6);
    const agent = new Agent({ keepAlive: true });
    const reply = await send(url, body, { agent });
    expect([reply.status, JSON.parse(reply.text).error.message]).toEqual([502, expect.stringContaining(upstream.url)]);
    const [exchange] = await recorded(1);
    expect([exchange.status, exchange.request.length, exchange.problem]).toEqual([
      502,
      5e6,
      expect.stringMatching(/ECONNREFUSED/),
    ]);
  });

  test("llama.cpp's connection is not used again after a stream, since it is about to close", async () => {
    const used = new WeakSet();
    const { url } = await proxied(({ socket }, response) => {
      if (used.has(socket)) return socket.destroy();
      used.add(socket);
      response.writeHead(200, { server: 'llama.cpp', 'content-type': 'text/event-stream' }).end('data: 1\n\n');
    });
    expect([(await send(url)).status, (await send(url)).status]).toEqual([200, 200]);
  });

  test('a reset before the reply gives a 502, and is not sent again', async () => {
    const { url, upstream } = await proxied((request) => request.socket.resetAndDestroy());
    expect([(await send(url)).status, upstream.seen.length]).toEqual([502, 1]);
  });

  test.each([
    ['chunked', {}],
    ['of a stated length', { 'content-length': 100 }],
  ])('a stream %s that is cut off reaches the client cut off', async (_name, headers) => {
    const { url, recorded } = await proxied((request, response) =>
      response.writeHead(200, headers).write('data: 1\n\n', () => request.socket.end()),
    );
    const chunks = [];
    const [error] = await once(
      (await begin(url)).on('data', (chunk) => chunks.push(chunk)),
      'error',
    );
    expect([error.code, chunks.join('')]).toEqual(['ECONNRESET', 'data: 1\n\n']);
    expect(await recorded(1)).toMatchObject([
      { status: 200, cutOff: 'upstream', response: Buffer.from('data: 1\n\n') },
    ]);
  });

  test.each([
    ['before its first byte', () => {}, null],
    ['in the middle', (response) => response.write('data: 1\n\n'), 200],
  ])('a client that gives up on a reply stalled %s stops the upstream', async (_name, stall, status) => {
    let closed;
    const { url, recorded } = await proxied((_request, response) => {
      closed = once(response, 'close');
      stall(response);
    });
    const request = httpRequest(url, { method: 'POST' }).on('error', () => {});
    request.end('{}');
    await (status ? once(request, 'response') : eventually(() => expect(closed).toBeDefined()));
    request.destroy();
    await closed;
    expect(await recorded(1)).toMatchObject([{ status, cutOff: 'client' }]);
  });

  test('a slow client slows the upstream down, holds up nobody else, and gets every byte', async () => {
    const chunk = Buffer.alloc(2 ** 20, 'x');
    let written = 0;
    const { proxy, url } = await proxied(async (request, response) => {
      for (; request.url === '/download' && written < 100; written++)
        if (!response.write(chunk)) await once(response, 'drain');
      response.end();
    });
    const slow = await begin(`${proxy.url}/download`);
    for (let count = 0; count < 100; count++) expect((await send(url)).status).toBe(200);
    expect(written).toBeLessThan(50);
    expect((await buffer(slow)).length).toBe(100 * chunk.length);
  });

  test.each([
    ['refuses a request before it has read it', 'HTTP/1.1 413 Too Large\r\ncontent-length: 0\r\n\r\n', 413],
    ['does not speak HTTP', 'SSH-2.0\r\n', 502],
    ['sends a status that cannot be passed on', 'HTTP/1.1 099 Odd\r\ncontent-length: 0\r\n\r\n', 502],
  ])('an upstream that %s', async (_name, reply, status) => {
    const { dir, recorded } = scratchHome();
    const upstream = closing(
      await listen(
        createTcpServer((socket) =>
          socket
            .on('error', () => {})
            .resume()
            .write(reply),
        ),
      ),
    );
    const proxy = closing(await startProxy({ port: 0, upstream: upstream.url, dir, env: {} }));
    const agent = new Agent({ keepAlive: true });
    expect((await send(`${proxy.url}/v1/messages`, 'x'.repeat(2e7), { agent })).status).toBe(status);
    expect(await recorded(1)).toMatchObject([{ status }]);
  });
});

test('an offer of HTTP/2 is declined and the request served', async () => {
  const { url, upstream } = await proxied();
  const headers = { Connection: 'Upgrade, HTTP2-Settings', Upgrade: 'h2c', 'HTTP2-Settings': 'AA' };
  expect((await send(url, '{"a":1}', { headers })).text).toBe(REPLY);
  expect(String(upstream.seen[0].body)).toBe('{"a":1}');
});

test('a web page, or a request for another host, reaches no upstream', async () => {
  const { url, upstream } = await proxied();
  const other = closing(await listen(createServer(() => expect.unreachable())));
  for (const headers of [
    { host: 'rebound.test' },
    { host: '127.0.0.1.test' },
    { origin: 'http://page.test' },
    { origin: 'null' },
  ]) {
    expect((await send(url, '{}', { headers })).status).toBe(403);
  }
  expect((await send(url, '{}', { path: `${other.url}/v1/messages` })).status).toBe(404);
  expect(upstream.seen).toEqual([]);
});
