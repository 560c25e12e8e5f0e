import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createEngine, storedTokens } from '../../src/core/engines/engine.js';
import { PrefixIndex } from '../../src/core/engines/prefix-index.js';
import { BlockPool, RadixTree } from '../support/token-engines.js';

const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);
const request = (base, sharedTokens, promptTokens, outputTokens = 0, salt = undefined) => ({
  base,
  sharedTokens,
  promptTokens,
  outputTokens,
  salt,
});

/** The tokens that each request leaves in memory. */
function spell(requests) {
  const sequences = [];
  let fresh = 0;
  for (const one of requests) {
    const shared = sequences[one.base]?.slice(0, Math.min(one.sharedTokens, one.promptTokens)) ?? [];
    sequences.push([...shared, ...range(fresh, (fresh += storedTokens(one) - shared.length))]);
  }
  return sequences;
}

describe('vLLM', () => {
  test("the design document's example", () => {
    const requests = [request(null, 0, 15, 3), request(0, 10, 14), request(0, 12, 29)];
    const [a, c, d] = spell(requests);
    const pool = new BlockPool(range(0, 10), 4, false);
    const running = [pool.allocate(a, 15), pool.allocate(c)];
    running.forEach((one) => pool.release(one));
    expect(pool.free).toEqual([7, 8, 9, 4, 3, 2, 6, 5, 1, 0]);
    expect(pool.allocate(d)).toEqual({ read: 12, blocks: [0, 1, 2, 7, 8, 9, 4, 3] });

    const engine = createEngine('vllm', 40, 4);
    expect(requests.map((one) => engine.serve(one))).toEqual([0, 8, 12]);
  });

  test('evicts the last block of the least recently used request first', () => {
    const engine = createEngine('vllm', 36, 4);
    [request(null, 0, 16), request(0, 10, 12), request(0, 12, 29)].forEach((one) => engine.serve(one));
    expect([0, 1, 2].map((index) => engine.warmTokens(index))).toEqual([12, 12, 28]);
  });

  test.each([
    [false, [6, 7, 8, 9, 10, 4, 5, 3, 2, 1]],
    [true, [5, 4, 6, 7, 8, 9, 10, 3, 2, 1]],
  ])('test_prefill, keyless blocks first: %s', (keylessFirst, queue) => {
    const requests = [request(null, 0, 55), request(0, 53, 53)];
    const pool = new BlockPool(range(1, 11), 16, keylessFirst);
    const running = spell(requests).map((tokens) => pool.allocate(tokens));
    running.forEach((one) => pool.release(one));
    expect(pool.free).toEqual(queue);

    const engine = createEngine('vllm', 160);
    expect(requests.map((one) => engine.serve(one))).toEqual([0, 48]);
  });

  test.each([24, 32])('%i tokens repeated read 16', (tokens) => {
    const engine = createEngine('vllm', Infinity);
    engine.serve(request(null, 0, tokens));
    expect(engine.serve(request(0, tokens, tokens))).toBe(16);
  });

  test('generated blocks are cached too', () => {
    const engine = createEngine('vllm', Infinity);
    engine.serve(request(null, 0, 20, 30));
    expect(engine.serve(request(0, 50, 70))).toBe(48);
  });
});

describe('SGLang', () => {
  test("radix_cache.py's demo", () => {
    const index = new PrefixIndex();
    const engine = createEngine('sglang', Infinity);
    const serve = (...tokens) => {
      const { base, shared } = index.add(tokens);
      return engine.serve(request(base, shared, tokens.length));
    };
    serve(1, 2, 3);
    serve(1, 2, 4, 5);
    serve(1, 2, 4, 5, 6, 7);
    serve(8, 9, 10, 11, 12);
    expect(engine.heldTokens).toBe(12);
    expect(serve(1, 2, 3, 13, 14)).toBe(3);
  });

  test('evicts a whole leaf and keeps the shared trunk', () => {
    const engine = createEngine('sglang', 200);
    [request(null, 0, 100), request(0, 100, 150), request(0, 100, 140), request(0, 100, 120)].forEach((one) =>
      engine.serve(one),
    );
    expect([1, 2, 3].map((index) => engine.warmTokens(index))).toEqual([100, 140, 120]);
    expect(engine.heldTokens).toBe(160);
  });
});

describe.each(['vllm', 'sglang'])('%s', (kind) => {
  test('a salt splits the cache, and the old salt still finds its own prefix', () => {
    const engine = createEngine(kind, Infinity);
    const requests = [request(null, 0, 64, 0, 'a'), request(0, 64, 96, 0, 'b'), request(1, 96, 128, 0, 'a')];
    expect(requests.map((one) => engine.serve(one))).toEqual([0, 0, 64]);
  });

  test('a request larger than the cache keeps the start that fits', () => {
    const engine = createEngine(kind, 32);
    expect([request(null, 0, 96, 17), request(0, 96, 192)].map((one) => engine.serve(one))).toEqual([0, 32]);
    expect(engine.heldTokens).toBe(32);
  });

  test('reads what the token-by-token engine reads, in any order of service', () => {
    const step = fc.tuple(fc.nat(), fc.nat(50), fc.integer({ min: 1, max: 12 }), fc.nat(5), fc.nat(3));
    const property = fc.property(fc.array(step, { maxLength: 60, size: 'max' }), fc.nat(30), (steps, spare) => {
      const requests = steps.map(([pick, shared, added, output], index) =>
        request(index === 0 ? null : pick % index, shared, shared + added, output),
      );
      const sequences = spell(requests);
      const blocks = 17 + spare;
      const engine = createEngine(kind, blocks * 4, 4);
      const literal = kind === 'vllm' ? new BlockPool(range(0, blocks), 4) : new RadixTree(blocks * 4);
      requests.forEach((one) => engine.enqueue(one));
      const order = range(0, steps.length).sort((a, b) => a + steps[a][4] - (b + steps[b][4]));
      expect(order.map((index) => engine.start(index))).toEqual(
        order.map((index) => literal.serve(sequences[index], requests[index].promptTokens)),
      );
    });
    fc.assert(property, { seed: 6, numRuns: 150, endOnFailure: true });
  });
});
