import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Body } from '../../src/core/bytes/body.js';
import { DeltaEncoder } from '../../src/core/bytes/delta.js';
import { findPieces } from '../../src/core/bytes/find-pieces.js';
import { agentLoop, prose } from '../support/loop.js';

const bytesOf = (request) => Buffer.from(JSON.stringify(request));
const newBytes = (pieces) => pieces.filter(Buffer.isBuffer).reduce((sum, piece) => sum + piece.length, 0);

/** New bytes stored for each body, each of which must come back exactly. */
function stored(bodies) {
  const encoder = new DeltaEncoder<Body>();
  return bodies.map((bytes) => {
    const body = encoder.encode(bytes, (base, pieces) => Body.derive(base, pieces));
    expect(body.slice().equals(bytes)).toBe(true);
    return newBytes(body.pieces);
  });
}

const toolsLast = ({ messages, ...rest }) => ({ messages, ...rest });

describe.each([1, 16])('with %i agents taking turns, each request costs about its newest step', (agents) => {
  test.each([
    ['healthy', {}],
    ['timestamp', { timestamp: true }],
    ['sliding window', { window: 6 }],
    ['sliding window and timestamp', { window: 6, timestamp: true }],
    ['tools after messages', {}, toolsLast],
    ['timestamp after messages', { timestamp: true }, toolsLast],
  ])('%s', (_name, options, arrange = (request) => request) => {
    const loops = Array.from({ length: agents }, (_, seed) => [...agentLoop({ turns: 14, seed, ...options })]);
    const bodies = loops[0].flatMap((_, turn) => loops.map((loop) => bytesOf(arrange(loop[turn]))));
    // JSON escapes make a step of 8,000 characters about 8,900 bytes.
    expect(Math.max(...stored(bodies).slice(1))).toBeLessThan(9600);
  });
});

test('reordered tools and pruned results are copied, not stored again', () => {
  const request = [...agentLoop({ turns: 40 })].at(-1);
  const reordered = { ...request, tools: request.tools.toReversed() };
  const pruned = { ...request, messages: request.messages.map((one, index) => (index % 4 === 2 ? 'pruned' : one)) };
  expect(newBytes(findPieces(bytesOf(request), bytesOf(reordered)))).toBeLessThan(300);
  expect(newBytes(findPieces(bytesOf(request), bytesOf(pruned)))).toBeLessThan(2000);
});

test('side calls do not push out the main thread', () => {
  const main = [...agentLoop({ turns: 12 })].map(bytesOf);
  const sideCalls = Array.from({ length: 30 }, (_, index) =>
    bytesOf({ model: 'small', text: prose(900, 700 + index) }),
  );
  expect(stored([...main.slice(0, -1), ...sideCalls, main.at(-1)]).at(-1)).toBeLessThan(9600);
});

test('any edits come back byte for byte', () => {
  const edit = fc.tuple(fc.nat(), fc.nat(3000), fc.oneof(fc.string(), fc.nat(50)), fc.boolean());
  fc.assert(
    fc.property(fc.nat(20_000), fc.boolean(), fc.array(edit, { maxLength: 12 }), (length, repetitive, edits) => {
      const texts = [repetitive ? 'ab'.repeat(length / 2) : prose(length, 1)];
      for (const [place, removed, added, moved] of edits) {
        const text = texts.at(-1);
        const at = place % (text.length + 1);
        const insert = typeof added === 'string' ? added : prose(added * 100, added);
        texts.push(text.slice(0, at) + insert + text.slice(at + removed) + (moved ? text.slice(at, at + removed) : ''));
      }
      stored(texts.map((text) => Buffer.from(text)));
    }),
    { seed: 1, numRuns: 300 },
  );
});
