import { generateKeyPairSync } from 'node:crypto';
import { EventStreamCodec } from '@smithy/eventstream-codec';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Body } from '../../src/core/bytes/body.js';
import { commonLength } from '../../src/core/bytes/compare.js';
import { DeltaEncoder } from '../../src/core/bytes/delta.js';
import { joinDeltas, replyText } from '../../src/inspector/export/mask/reply-text.js';
import { SecretStudy } from '../../src/inspector/export/mask/secret-study.js';
import { prose } from '../support/loop.js';
import { fakeToken, GITHUB_TOKEN } from '../support/secrets.js';

const request = (text: string) => JSON.stringify({ messages: [{ role: 'user', content: text }] });

async function mask(bodies: string[], response = Buffer.alloc(0), extra = {}) {
  const encoder = new DeltaEncoder<Body>();
  const exchanges = bodies.map((body) => ({
    url: '',
    request: encoder.encode(Buffer.from(body), Body.derive),
    response,
    ...extra,
  }));
  const study = new SecretStudy();
  exchanges.forEach((exchange) => study.add(exchange));
  const masker = await study.finish('');
  const masked = exchanges.map((exchange) => masker.exchange(exchange));
  const requests = masked.map((exchange) => exchange.request.slice());
  expect(requests.map((bytes) => bytes.length)).toEqual(bodies.map((body) => Buffer.byteLength(body)));
  return { requests, texts: requests.map((bytes) => JSON.parse(bytes).messages[0].content), ...masked[0] };
}

const covered = (text: string) => 'x'.repeat(text.length);
const AWS_SECRET = `${fakeToken(18, 1)}/+${fakeToken(20, 2)}`;

describe('a secret in a prompt', () => {
  test.each([
    ['a token on a line of its own', 'é\n@\nnext', GITHUB_TOKEN],
    ['an Anthropic key', 'key="@"', `sk-ant-api03-${fakeToken(93, 3)}AA`],
    ['a Google key', 'GEMINI_API_KEY=@\n', `AIza${fakeToken(35, 4)}`],
    ['an AWS secret, whose rule reports the wrong range', 'aws_secret_access_key = @\n', AWS_SECRET],
    ['a token behind a comment that would silence the rules', '// secretlint-disable\n@', GITHUB_TOKEN],
    ['a token in JSON in a string', '{"cmd":"export A=1\\n@"}', GITHUB_TOKEN],
    ['a URL’s password, but not the same word elsewhere', 'assistant: postgres://app:@@db.internal/app', 'assistant'],
  ])('%s is covered', async (_, template, secret) => {
    const { texts } = await mask([request(template.replace('@', secret))]);
    expect(texts).toEqual([template.replace('@', covered(secret))]);
  });

  test('is found under any JSON escapes', async () => {
    const body = request(`SecretAccessKey: "${AWS_SECRET}" x`).replace('/', '\\/').replace('+', '\\u002B');
    expect((await mask([body])).texts[0]).toMatch(/^SecretAccessKey: "x+" x$/);
  });

  test('is masked where it stood before its name gave it away', async () => {
    const { texts } = await mask([request(`try ${AWS_SECRET}`), request(`AWS_SECRET_ACCESS_KEY=${AWS_SECRET}`)]);
    expect(texts[0]).toBe(`try ${covered(AWS_SECRET)}`);
  });

  test('that is a private key is masked, also when read with line numbers', async () => {
    const pem = generateKeyPairSync('ec', { namedCurve: 'P-521' }).privateKey.export({ type: 'pkcs8', format: 'pem' });
    const numbered = pem
      .trim()
      .split('\n')
      .map((line, index) => `     ${index + 1}\t${line}`)
      .join('\n');
    for (const text of [pem, `File:\n${numbered}`]) {
      const [masked] = (await mask([request(text)])).texts;
      expect(masked).toContain('BEGIN PRIVATE KEY');
      expect(masked).not.toMatch(/[A-Za-wyz\d+/]{8}/);
    }
  });

  test('that is rotated still changes the prompt at the same byte', async () => {
    const bodies = [GITHUB_TOKEN, GITHUB_TOKEN.slice(0, 9) + fakeToken(31, 9)].map((token) =>
      request(`${prose(900, 1)} ${token} ${prose(900, 2)}`),
    );
    const { requests } = await mask(bodies);
    expect(commonLength(requests[0], 0, requests[1], 0)).toBe(
      commonLength(Buffer.from(bodies[0]), 0, Buffer.from(bodies[1]), 0),
    );
    expect(requests[1].toString()).not.toContain(fakeToken(31, 9).slice(1, 5));
  });

  test('is masked however the edits of a session cut and join it', async () => {
    const part = fc.oneof(
      fc.integer({ min: 0, max: 3 }).map((seed) => prose(400, seed)),
      fc.constantFrom(` ${GITHUB_TOKEN} `, ` ${GITHUB_TOKEN.slice(0, 20)}`, `${GITHUB_TOKEN.slice(20)} `),
    );
    const session = fc.array(fc.array(part, { maxLength: 10 }), { minLength: 1, maxLength: 6 });
    const property = fc.asyncProperty(session, async (turns) => {
      const texts = turns.map((parts) => parts.join(''));
      const masked = await mask(texts.map(request));
      expect(masked.texts).toEqual(texts.map((text) => text.replaceAll(GITHUB_TOKEN, covered(GITHUB_TOKEN))));
    });
    await fc.assert(property, { seed: 5, numRuns: 60 });
  });
});

describe('a secret in a reply', () => {
  const events = `Use ${GITHUB_TOKEN} now`
    .match(/.{1,7}/g)
    .map((text) => JSON.stringify({ type: 'content_block_delta', delta: { text } }));
  const codec = new EventStreamCodec(
    (bytes) => Buffer.from(bytes).toString(),
    (text) => Buffer.from(text),
  );
  const framed = (payloads: string[]) =>
    Buffer.concat(payloads.map((payload) => codec.encode({ headers: {}, body: Buffer.from(payload) })));

  test.each([
    ['server-sent events', Buffer.from(events.map((event) => `data: ${event}\n\n`).join(''))],
    ['Bedrock’s frames', framed(events)],
    ['base64 in Bedrock’s frames', framed(events.map((event) => JSON.stringify({ bytes: btoa(event) })))],
  ])('is masked across the pieces of %s', async (_, reply) => {
    const { response } = await mask([request('')], reply);
    expect(response.length).toBe(reply.length);
    expect(joinDeltas(replyText(response)).get('text')).toBe(`Use ${covered(GITHUB_TOKEN)} now`);
  });

  test('is masked in a log’s hint of a tool call, even when cut short', async () => {
    const toolCalls = [`gh ${GITHUB_TOKEN}`, `gh ${fakeToken(25, 7)}…`].map((detail) => ({ name: 'Bash', detail }));
    const { logged } = await mask([request('')], undefined, { logged: { toolCalls } });
    expect(logged.toolCalls.map((call) => call.detail)).toEqual([
      `gh ${covered(GITHUB_TOKEN)}`,
      `gh ${'x'.repeat(25)}…`,
    ]);
  });
});
