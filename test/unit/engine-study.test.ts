import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { parseCapacity } from '../../src/core/engines/capacity.js';
import { bytesPerToken, kvPreset, parseKvConfig } from '../../src/core/engines/kv-size.js';
import { studyEngine } from '../../src/core/engines/study.js';
import { isBlockTrace, readBlockTrace } from '../../src/sources/block-trace.js';

const request = (base, sharedTokens, promptTokens, more = {}) => ({
  base,
  sharedTokens,
  promptTokens,
  outputTokens: 0,
  waitsWithPrevious: false,
  label: 'main',
  ...more,
});
const study = (requests, options = {}) =>
  studyEngine(
    requests.map((one, turn) => ({ ...one, turn })),
    { engine: 'sglang', schedule: 'fcfs', capacity: 'unlimited', kv: kvPreset('llama-3.1-8b'), kvBits: 16, ...options },
  );

describe('KV size', () => {
  const v2 = { num_hidden_layers: 60, num_attention_heads: 128, hidden_size: 5120, head_dim: 128 };
  const shapeOf = (config) => parseKvConfig(JSON.stringify(config), 'config.json');

  test("the DeepSeek-V2 paper's figures", () => {
    const mla = shapeOf({ ...v2, kv_lora_rank: 512, qk_rope_head_dim: 64 });
    const gqa = kvPreset('deepseek-67b');
    expect([shapeOf(v2), gqa, mla].map((shape) => [shape.attention, bytesPerToken(shape, 16)])).toEqual([
      ['MHA', 3_932_160],
      ['GQA', 389_120],
      ['MLA', 69_120],
    ]);
    expect(kvPreset('deepseek-v2').elementsPerToken).toBe(34_560);
    expect(1 - bytesPerToken(mla, 6) / bytesPerToken(gqa, 16)).toBeCloseTo(0.933, 3);
    expect(1 - bytesPerToken(mla, 16) / bytesPerToken(gqa, 16)).toBeCloseTo(0.822, 3);
  });

  const small = { num_hidden_layers: 4, num_attention_heads: 8, num_key_value_heads: 2, hidden_size: 512 };
  test.each([
    [small, 4],
    [{ text_config: small }, 4],
    [{ ...small, layer_types: ['sliding_attention', 'full_attention', 'linear_attention', 'full_attention'] }, 2],
    [{ ...small, full_attention_interval: 4 }, 1],
    [{ ...small, hybrid_override_pattern: 'M*M*' }, 2],
  ])('counts the layers that keep every token: %j', (config, layers) => {
    expect(shapeOf(config)).toMatchObject({
      elementsPerToken: 2 * 2 * 64 * layers,
      caveat: layers === 4 ? null : expect.stringContaining(`${layers} of 4`),
    });
  });

  test('refusals say what is accepted', () => {
    expect(() => kvPreset('llama')).toThrow(/llama-3\.3-70b.*deepseek-v3/);
    expect(() => shapeOf({ n_layer: 2 })).toThrow(/config\.json: num_hidden_layers/);
    expect(() => parseKvConfig('{', 'config.json')).toThrow(/Hugging Face/);
    expect(() => shapeOf({ ...small, compress_ratios: [4] })).toThrow(/not modelled/);
  });
});

describe('capacity', () => {
  test.each([
    ['3000000', 3e6],
    ['3,000,000', 3e6],
    ['3e6', 3e6],
    ['4.1M tokens', 4_100_000],
    ['500k', 5e5],
    [' 80 GB', 8e7],
    ['1GiB', 1_073_741],
    ['Unlimited', Infinity],
  ])('%s', (text, tokens) => expect(parseCapacity(text, 1000)).toBe(tokens));

  test.each(['', '0', '-5', '1,5GB', '80G', 'lots'])('"%s" is refused', (text) =>
    expect(() => parseCapacity(text, 1000)).toThrow(/500k.*80GB.*unlimited/),
  );
});

describe('study', () => {
  // Two conversations take turns, and only one fits.
  const alternating = [request(null, 0, 1000), request(null, 0, 1000), request(0, 1000, 1100), request(1, 1000, 1100)];

  test('longest prefix first serves the warm request before it is evicted', () => {
    const together = alternating.map((one, index) => ({ ...one, waitsWithPrevious: index === 3 }));
    expect(study(together, { capacity: '1200' }).totals.readTokens).toBe(0);
    expect(study(together, { capacity: '1200', schedule: 'lpm' }).totals.readTokens).toBe(1000);
    expect(study(alternating, { capacity: '1200', schedule: 'lpm' }).totals.readTokens).toBe(0);
    expect(() => study(together, { engine: 'vllm', schedule: 'lpm' })).toThrow(/accepts fcfs/);
  });

  test('longest prefix first lapses while more than 128 wait', () => {
    const crowd = (size) => [
      request(null, 0, 1000),
      request(null, 0, 1000),
      ...Array.from({ length: size - 2 }, () => request(null, 0, 1, { waitsWithPrevious: true })),
      request(0, 1000, 1001, { waitsWithPrevious: true }),
    ];
    expect(
      [128, 129].map((size) => study(crowd(size), { capacity: '1200', schedule: 'lpm' }).totals.readTokens),
    ).toEqual([1000, 0]);
  });

  test('finds the capacity that a workload needs, and how many fit', () => {
    const { neededTokens, fits, curves, unlimitedHitRate, oversized } = study(alternating, { capacity: '1GB' });
    expect(neededTokens).toBeGreaterThanOrEqual(2100);
    expect(neededTokens).toBeLessThan(2150);
    expect(fits[0]).toMatchObject({ name: 'llama-3.1-8b', bytesPerToken: 131_072, sessions: 3 });
    expect([curves[1].hitRates[0], curves[1].hitRates.at(-1), unlimitedHitRate]).toEqual([0, 2000 / 4200, 2000 / 4200]);
    expect([oversized, study(alternating, { capacity: '1050' }).oversized]).toEqual([0, 2]);
  });

  test('the prefix tree has a trunk, its forks and what was evicted', () => {
    const requests = [
      request(null, 0, 100),
      request(0, 60, 90, { label: 'explore' }),
      request(1, 90, 130, { label: 'explore' }),
      request(0, 100, 150),
      request(3, 140, 200),
    ];
    expect(study(requests, { capacity: '240' }).tree.branches).toEqual([
      { parent: null, from: 0, to: 200, warmTo: 200, label: 'main', turn: 4, requests: 3 },
      { parent: 0, from: 140, to: 150, warmTo: 150, label: 'main', turn: 3, requests: 0 },
      { parent: 0, from: 60, to: 130, warmTo: 90, label: 'explore', turn: 2, requests: 2 },
    ]);
  });

  test('a crowded tree keeps every thread and counts the rest', () => {
    const requests = Array.from({ length: 50 }, (_, index) => request(index ? 0 : null, 10, 1000));
    const { branches, omitted } = study([...requests, request(0, 10, 20, { label: 'title' })]).tree;
    expect(branches.map((branch) => branch.label)).toContain('title');
    expect(omitted).toEqual({ branches: 51 - branches.length, tokens: (51 - branches.length) * 990 });
  });
});

describe('block-hash traces', () => {
  const folder = mkdtempSync(join(tmpdir(), 'warmtrace-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  const save = (text) => {
    writeFileSync(join(folder, 'trace'), text);
    return join(folder, 'trace');
  };
  const lines = (blockTokens) =>
    [
      [0, 2.5, [1, 2, 3]],
      [0, 2.5, [1, 2, 3]],
      [9, 4, [1, 2, 4, 5]],
      [12, 2, [6, 2]],
    ].map(([timestamp, blocks, hash_ids]) =>
      JSON.stringify({ timestamp, input_length: blocks * blockTokens, output_length: 7, hash_ids }),
    );

  test.each([512, 16])('blocks of %i tokens are shared only behind the same parent', async (size) => {
    const { workload } = await readBlockTrace(save(lines(size).join('\n')));
    expect(workload.map((one) => [one.base, one.sharedTokens / size, one.waitsWithPrevious])).toEqual([
      [null, 0, false],
      [0, 2.5, true],
      [0, 2, false],
      [null, 0, false],
    ]);
  });

  test('a BOM, CRLF and blank lines change nothing, and a torn line is counted', async () => {
    const clean = await readBlockTrace(save(lines(512).join('\n')));
    const path = save(`\ufeff${lines(512).join('\r\n\r\n')}\r\n{"timestamp": 1`);
    expect(await isBlockTrace(path)).toBe(true);
    expect(await readBlockTrace(path)).toEqual({ ...clean, notices: [expect.stringMatching(/1 line.*line 8/)] });
  });

  test('other files are told apart', async () => {
    expect(await isBlockTrace(folder)).toBe(false);
    expect(await isBlockTrace(save(JSON.stringify({ content: lines(512)[0] })))).toBe(false);
    await expect(readBlockTrace(save('{"input_length":9,"hash_ids":[1,2,3]}'))).rejects.toThrow(/block size/);
  });
});
