import { createHash } from 'node:crypto';
import { appendFileSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InputError } from '../../src/core/input-error.js';
import { decodeFrame, encodeFrame, Kind, MAGIC } from '../../src/recording/format.js';
import { readHeader, RecordingReader } from '../../src/recording/reader.js';
import { RecordingWriter } from '../../src/recording/writer.js';
import { agentLoop, LOOP_START } from '../support/loop.js';
import { readRecording, scratchFolder } from '../support/recordings.js';

const exchangeOf = (body, turn = 0) => ({
  method: 'POST',
  url: 'https://api.anthropic.com/v1/messages?beta=true',
  requestHeaders: { 'content-type': 'application/json', 'x-claude-code-session-id': 'session-1' },
  request: Buffer.from(body),
  status: 200,
  responseHeaders: { 'content-type': 'application/json' },
  response: Buffer.from(`{"turn":${turn}}`),
  startedAt: LOOP_START + turn * 1000,
  firstByteAt: LOOP_START + turn * 1000 + 200.5,
  endedAt: LOOP_START + turn * 1000 + 900,
});

function record(turns, options = { preambleBytes: 400, stepBytes: 150 }) {
  const writer = new RecordingWriter(join(scratchFolder(), 'new', 'a.warmtrace'), { title: 'agent', workspace: '/w' });
  const bodies = [...agentLoop({ turns, ...options })].map((request) => JSON.stringify(request));
  const ends = bodies.map((body, turn) => {
    writer.append(exchangeOf(body, turn));
    return statSync(writer.file).size;
  });
  return { writer, file: writer.file, bodies, ends };
}

test('gives back every field and byte, in far less space than the new bytes', async () => {
  const { file, bodies } = record(40, { timestamp: true });
  const read = await readRecording(file);
  expect(read.bodies).toEqual(bodies);
  expect(read.exchanges[3]).toEqual({ ...exchangeOf('', 3), request: expect.anything(), file, entry: 3 });
  expect(read.exchanges[3].request.base).toBe(read.exchanges[2].request);
  expect(read.notices).toEqual([]);
  expect(readHeader(file)).toMatchObject({ title: 'agent', workspace: '/w', sessionId: 'session-1', simulated: false });
  expect(statSync(file).size).toBeLessThan(bodies.at(-1).length / 2);
});

test('keeps what a log says in place of a body and times', async () => {
  const { writer, file } = record(0);
  const logged = { dialect: 'anthropic', model: 'm', usage: { prompt: 9, read: 5, write: null, output: 1 } };
  const exchange = { ...exchangeOf(''), request: null, startedAt: NaN, rebuilt: true, keepWarm: true, logged };
  writer.append(exchange);
  expect((await readRecording(file)).exchanges).toEqual([{ ...exchange, file, entry: 0 }]);
});

test.skipIf(process.platform === 'win32')('only its owner can read it', () => {
  const { file } = record(1);
  expect([statSync(file).mode & 0o777, statSync(join(file, '..')).mode & 0o777]).toEqual([0o600, 0o700]);
});

test('a file that grows a few bytes at a time gives each exchange once', async () => {
  const { file, bodies } = record(20);
  const whole = readFileSync(file);
  writeFileSync(file, '');
  const reader = new RecordingReader(file);
  const seen = [];
  for (let at = 0; at < whole.length; at += 7) {
    appendFileSync(file, whole.subarray(at, at + 7));
    await reader.read((exchange) => seen.push(exchange.request.slice().toString()));
  }
  expect([seen, reader.notices]).toEqual([bodies, []]);
});

test('a torn tail loses only itself', async () => {
  const { file, bodies, ends } = record(5);
  const whole = readFileSync(file);
  for (let length = ends[3] + 1; length < ends[4]; length += 5) {
    writeFileSync(file, whole.subarray(0, length));
    expect(await readRecording(file)).toMatchObject({ bodies: bodies.slice(0, 4), notices: [/cut off/].map(matching) });
  }
});

const matching = (pattern) => expect.stringMatching(pattern);

test('a flipped byte anywhere is reported and costs no exchange', async () => {
  const { writer, file, bodies } = record(18);
  writer.close();
  const whole = readFileSync(file);
  for (let at = 0; at < whole.length; at += at < 200 ? 1 : 23) {
    writeFileSync(file, Buffer.from(whole).fill(whole[at] ^ 0x10, at, at + 1));
    const read = await readRecording(file);
    expect([read.bodies, read.header.title, read.notices], `byte ${at}`).toEqual([
      bodies,
      'agent',
      [matching(/damaged in 1 place/)],
    ]);
  }
});

test('damage past repair keeps the earlier exchanges and the later counters', async () => {
  const { file, bodies, ends } = record(8);
  writeFileSync(file, readFileSync(file).fill(0, ends[2] + 30, ends[3] + 30));
  const read = await readRecording(file);
  expect(read.bodies).toEqual([...bodies.slice(0, 3), null, null, null]);
  expect(read.exchanges.map((exchange) => JSON.parse(exchange.response).turn)).toEqual([0, 1, 2, 5, 6, 7]);
  expect(read.notices).toEqual([matching(/skipped/), matching(/3 later requests/)]);
});

test('a deleted recording starts again, and its follower with it', async () => {
  const { writer, file, bodies } = record(4);
  const reader = new RecordingReader(file);
  let seen = [];
  const read = () => reader.read((one) => seen.push(one.request.slice().toString()), { onRestart: () => (seen = []) });
  await read();
  rmSync(file);
  writer.append(exchangeOf(bodies[3]));
  await read();
  expect(seen).toEqual([bodies[3]]);
});

test('a newer version and another kind of file are refused by name', async () => {
  const file = join(scratchFolder(), 'a.warmtrace');
  writeFileSync(file, Buffer.concat([MAGIC, encodeFrame(Kind.header, Buffer.from('{"version":2}'))]));
  await expect(readRecording(file)).rejects.toThrow(/version 2 recording.*Update Warmtrace/);
  expect(() => readHeader(file)).toThrow(InputError);
  writeFileSync(file, '{"log":{"entries":[]}}');
  await expect(readRecording(file)).rejects.toThrow(/is not a Warmtrace recording/);
});

test('fuzzed files give true bodies or none, and never a crash', async () => {
  const { file, bodies } = record(20);
  const whole = readFileSync(file);
  const splice = fc.tuple(fc.nat(), fc.nat(600), fc.uint8Array({ maxLength: 40 }));
  await fc.assert(
    fc.asyncProperty(fc.array(splice, { minLength: 1, maxLength: 4 }), async (splices) => {
      const damaged = splices.reduce((bytes, [place, removed, added]) => {
        const at = MAGIC.length + (place % Math.max(1, bytes.length - MAGIC.length));
        return Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + removed)]);
      }, whole);
      writeFileSync(file, damaged);
      const read = await readRecording(file);
      const entries = read.exchanges.map((exchange) => exchange.entry);
      expect(new Set(entries).size).toBe(entries.length);
      entries.forEach((entry, index) => expect([null, bodies[entry]]).toContain(read.bodies[index]));
    }),
    { seed: 2, numRuns: 300 },
  );
});

test('records with a right checksum and wrong contents are skipped or stay within bounds', async () => {
  const { file, ends } = record(2);
  const whole = readFileSync(file);
  const second = inflateRawSync(decodeFrame(whole.subarray(ends[0])).payload);
  await fc.assert(
    fc.asyncProperty(fc.nat(second.readUInt32LE() + 3), fc.constantFrom(...'0129-e"[],\xff'), async (at, char) => {
      const payload = deflateRawSync(Buffer.from(second).fill(char, at, at + 1, 'latin1'));
      writeFileSync(file, Buffer.concat([whole.subarray(0, ends[0]), encodeFrame(Kind.exchange, payload)]));
      const { exchanges, notices } = await readRecording(file);
      expect(exchanges.length === 2 || notices.length === 1).toBe(true);
    }),
    { seed: 3, numRuns: 400 },
  );
});

// Never regenerate this file: it stands for the recordings that users already have.
test.each([
  ['as it is', (bytes) => bytes, 0],
  ['with a damaged record', (bytes) => bytes.fill(0, 1000, 1500), 1],
])('a version 1 recording opens %s', async (_name, alter, notices) => {
  const file = join(scratchFolder(), 'a.warmtrace');
  writeFileSync(file, alter(readFileSync('test/fixtures/version-1.warmtrace')));
  const read = await readRecording(file);
  const hash = createHash('sha256');
  for (const { request, response } of read.exchanges) hash.update(request.slice()).update(response);
  expect(hash.digest('hex')).toBe('0d16c4a7baec57bb7c53014fcdf9697993a0a4a0b0a1906cdcf4dd1e35c4425f');
  expect([read.header.title, read.notices.length]).toEqual(['Version 1 fixture', notices]);
  expect(read.exchanges[17]).toMatchObject({
    entry: 17,
    status: 200,
    endedAt: LOOP_START + 102_900,
    callSite: { line: 12 },
  });
});
