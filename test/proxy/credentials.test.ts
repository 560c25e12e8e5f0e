import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { maskBody, maskUrl } from '../../src/recording/redact.js';
import { send } from '../support/http.js';
import { agentLoop } from '../support/loop.js';
import { proxied } from './harness.js';

const planted = (name) => `PLANTED-${name}-0123456789`;
const stars = (text) => text.replace(/PLANTED-[\w-]+/g, (secret) => '*'.repeat(secret.length));

const HEADERS = ['x-api-key', 'api-key', 'x-goog-api-key', 'x-amz-security-token', 'cookie', 'x-gateway-pass'];
const FIELDS = {
  mcp_servers: [{ type: 'url', name: 'docs', authorization_token: planted('mcp') }],
  tools: [{ type: 'mcp', authorization: planted('tool'), headers: { 'X-Custom': planted('custom') } }],
  input: [{ type: 'additional_tools', tools: [{ type: 'mcp', authorization: planted('late') }] }],
  api_key: planted('gateway'),
};

test.each(['identity', 'gzip'])(
  'no planted credential reaches the disk, and all reach the upstream (%s)',
  async (encoding) => {
    const encode = (text) => (encoding === 'gzip' ? gzipSync(text) : Buffer.from(text));
    const { url, upstream, recorded, state } = await proxied((request, response) => {
      const echo = { error: `Bad key ${request.headers['x-api-key']} or ${planted('bearer')}`, tools: FIELDS.tools };
      response.writeHead(401, { 'set-cookie': planted('cookie'), 'content-encoding': encoding });
      response.end(encode(JSON.stringify(echo)));
    });
    const headers = {
      ...Object.fromEntries(HEADERS.map((name) => [name, planted(name)])),
      authorization: `Bearer ${planted('bearer')}`,
      'sec-websocket-protocol': `openai-insecure-api-key.${planted('protocol')}`,
      'content-encoding': encoding,
    };
    const query = `?key=${planted('key')}&alt=sse&access_token=${planted('token')}&code=${planted('code')}`;
    // The fields come only with the third turn, when most of the body is no longer new.
    const bodies = [...agentLoop({ turns: 5 })].map((request, turn) =>
      JSON.stringify({ ...request, ...(turn > 1 && FIELDS) }),
    );
    for (const body of bodies) await send(url + query, encode(body), { headers });

    expect(upstream.seen[4]).toMatchObject({ url: `/v1/messages${query}`, headers, body: encode(bodies[4]) });
    const exchanges = await recorded(5);
    expect(exchanges.map((one) => String(one.request.slice()))).toEqual(bodies.map(stars));
    expect(exchanges[0].url).toBe(`${upstream.url}/v1/messages${stars(query)}`);
    const rest = exchanges.map((one) => JSON.stringify({ ...one, request: null, response: String(one.response) }));
    const files = readdirSync(state, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    expect([...rest, ...files.map((file) => readFileSync(join(file.parentPath, file.name)))].join()).not.toContain(
      'PLANTED',
    );
  },
);

test('the fingerprint tells keys apart, and ignores a new AWS signature', async () => {
  const { url, recorded } = await proxied();
  const aws = (signature) => `AWS4-HMAC-SHA256 Credential=AKID/20270102/us-east-1/bedrock, Signature=${signature}`;
  for (const authorization of ['Bearer a', 'Bearer a', 'Bearer b', aws(1), aws(2)])
    await send(url, '{}', { headers: { authorization } });
  const accounts = (await recorded(5)).map((one) => one.account);
  expect(accounts.map((account) => accounts.indexOf(account))).toEqual([0, 0, 2, 3, 3]);
});

test.each([
  [
    '{"mcp_servers":[{"authorization_token" :\r\n "a\\"b\\\\","name":"x"}]}',
    '{"mcp_servers":[{"authorization_token" :\r\n "******","name":"x"}]}',
  ],
  [
    '{"tools":[{"headers":{"A":"é","B":["cd"]},"name":"x"}]}',
    '{"tools":[{"headers":{"A":"**","B":["**"]},"name":"x"}]}',
  ],
  ['{"mcp_servers":[{"authorization_token":"cut of', '{"mcp_servers":[{"authorization_token":"******'],
])('masks %s', (body, masked) => expect(String(maskBody(Buffer.from(body)))).toBe(masked));

test.each([
  '{"messages":[{"content":[{"type":"tool_use","input":{"headers":{"Accept":"text/html"},"api_key":"demo"}}]}]}',
  '{"tools":[{"input_schema":{"properties":{"headers":{"type":"object"}}}}]}',
  '{"messages":[{"content":"{\\"authorization\\":\\"quoted in a prompt\\"}"}]}',
])('prompt text stays as it is: %s', (body) => expect(String(maskBody(Buffer.from(body)))).toBe(body));

test('a URL loses its password', () => {
  expect(maskUrl('https://me:p@ss@host/v1?beta=true&bare#t=1')).toBe('https://host/v1?beta=true&****#t=*');
});
