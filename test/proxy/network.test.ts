import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { networkFor } from '../../src/capture/proxy/network.js';
import { startProxy } from '../../src/capture/proxy/start-proxy.js';
import { listen, REPLY, send, startUpstream } from '../support/http.js';
import { closing, scratchHome } from './harness.js';

test.each([
  ['https://api.corp.test', 'corp.test', false],
  ['https://api.corp.test', 'other.test .corp.test', false],
  ['https://api.corp.test', '*.CORP.test', false],
  ['https://api.corp.test', 'api.corp.test:443', false],
  ['https://api.corp.test', '*', false],
  ['https://192.0.2.9', '192.0.2.0/24', false],
  ['http://localhost:8000', '', false],
  ['https://api.corp.test', 'api.corp.test:80,orp.test,192.0.2.0/24', true],
  ['http://api.corp.test', '', true],
])('%s with NO_PROXY=%s is proxied: %s', (url, NO_PROXY, proxied) => {
  const { proxy } = networkFor(new URL(url), {
    HTTPS_PROXY: 'proxy.test:1',
    http_proxy: 'http://proxy.test:1',
    NO_PROXY,
  });
  expect(proxy).toBe(proxied ? 'http://proxy.test:1' : null);
});

describe.skipIf(spawnSync('openssl', ['version']).error)('an upstream with a private certificate', () => {
  async function setUp() {
    const { home, dir } = scratchHome();
    const [key, cert] = [join(home, 'key.pem'), join(home, 'cert.pem')];
    const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
    spawnSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert]);
    const tls = { key: readFileSync(key), cert: readFileSync(cert) };
    const { port } = closing(await startUpstream(undefined, (handler) => createTlsServer(tls, handler)));
    const tunnels = [];
    const corporate = createServer().on('connect', ({ url, headers }, client) => {
      tunnels.push([url, headers['proxy-authorization']]);
      const server = connect(port, '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
      client
        .on('error', () => {})
        .pipe(server.on('error', () => {}))
        .pipe(client);
    });
    const HTTPS_PROXY = closing(await listen(corporate)).url.replace('//', '//me:pw@');
    const call = async (env) => {
      const proxy = closing(await startProxy({ port: 0, upstream: `https://127.0.0.1:${port}`, dir, env }));
      return (await send(`${proxy.url}/v1/messages`)).text;
    };
    return { call, cert, port, tunnels, HTTPS_PROXY };
  }

  test('is refused unless a variable names its authority', async () => {
    const { call, cert } = await setUp();
    expect(await call({ SSL_CERT_FILE: 'missing.pem' })).toMatch(/self.signed certificate/);
    expect([await call({ NODE_EXTRA_CA_CERTS: cert }), await call({ SSL_CERT_FILE: cert })]).toEqual([REPLY, REPLY]);
  });

  test('is reached through HTTPS_PROXY, unless NO_PROXY names it', async () => {
    const { call, cert, port, tunnels, HTTPS_PROXY } = await setUp();
    expect(await call({ HTTPS_PROXY, NODE_EXTRA_CA_CERTS: cert })).toBe(REPLY);
    expect(await call({ HTTPS_PROXY, NODE_EXTRA_CA_CERTS: cert, NO_PROXY: '127.0.0.1' })).toBe(REPLY);
    expect(tunnels).toEqual([[`127.0.0.1:${port}`, `Basic ${btoa('me:pw')}`]]);
  });
});
