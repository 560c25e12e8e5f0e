import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { InputError } from '../../src/core/input-error.js';
import { ValueCutter } from '../../src/sources/files/cutters.js';
import { openSource } from '../../src/sources/open.js';
import * as logs from '../support/agent-logs.js';
import { anthropicUsage, at, lines, write } from '../support/agent-logs.js';
import { agentLoop } from '../support/loop.js';
import { scratchFolder } from '../support/recordings.js';
import { bodyOf, drain } from '../support/sources.js';

const SEEDED = { seed: 2027, numRuns: 120 };
const requests = [...agentLoop({ turns: 2, preambleBytes: 80, stepBytes: 40 })];

function claudeRows() {
  const log = logs.claudeLog(1);
  const shape = { system: requests[0].system.map(({ type, text }) => ({ type, text })), tools: [] };
  const task = { role: 'user', content: [{ type: 'text', text: 'Fix the café' }] };
  return [
    log.user(0, 'Fix the café'),
    log.shape(shape),
    log.request(1, 'r1', shape, { keep: 0, tail: [task] }, [
      ['system', 0],
      ['messages', 0, 'content', 0],
    ]),
    ...log.reply(2, 'msg_1', anthropicUsage(0, 3000), [{ type: 'tool_use', name: 'Bash', input: { command: 'ls' } }], {
      requestRef: 'r1',
    }),
    ...logs.shortClaudeLog(1, 2, { from: 10 }),
  ];
}

const tapRecord = {
  timestamp: at(2),
  duration_ms: 9,
  request: { path: '/v1/messages', body: requests[0] },
  response: { status: 200 },
};
const attributes = Object.entries({ 'operation.name': 'chat', 'input.messages': '[{"role":"user","parts":[]}]' }).map(
  ([key, stringValue]) => ({ key: `gen_ai.${key}`, value: { stringValue } }),
);
const SAMPLES: [string, unknown[]][] = Object.entries({
  claude: claudeRows(),
  codex: logs.shortCodexLog('c'),
  gemini: logs.shortGeminiLog('g'),
  pi: logs.shortPiLog('p'),
  har: [logs.harOf(requests.map((request, turn) => logs.harEntry(turn, request)))],
  trace: requests.map((body) => ({
    request: { timestamp: 1e9, url: '/v1/messages', body },
    response: { status_code: 200 },
    logged_at: at(1),
  })),
  tap: [{ __claude_tap_compact_trace__: {}, records: [tapRecord], blobs: {} }],
  spans: [{ resourceSpans: [{ scopeSpans: [{ spans: [{ startTimeUnixNano: '1000000', attributes }] }] }] }],
  bodies: requests,
});

const essence = (exchanges) => exchanges.map((one) => [one.entry, one.startedAt, one.logged, bodyOf(one)]);

/** Replaces the `place`th value, counting through all of `root`. */
function replaced(root: unknown, place: number, replacement: unknown) {
  let values = 0;
  JSON.stringify(root, (_key, value) => (values++, value));
  let left = 1 + (place % (values - 1));
  return JSON.parse(JSON.stringify(root, (_key, value) => (left-- === 0 ? replacement : value)));
}

describe.for(SAMPLES)('%s', ([name, rows]) => {
  function opener() {
    const dir = scratchFolder();
    return (content) => openSource(write(join(dir, 'sample'), content), { dir });
  }

  test('reads the same however it was saved', async () => {
    const open = opener();
    const clean = essence(await drain(await open(rows)));
    expect(clean.length).toBeGreaterThan(0);
    const spellings = [
      `\ufeff\r\n${lines(rows).replaceAll('\n', '  \r\n\r\n')}`,
      lines(rows).trimEnd(),
      rows.map((row) => JSON.stringify(row, null, '\t')).join('\n'),
      rows.map((row) => JSON.stringify(row, null, 1).replace(/\n */g, ' ')).join('\n'),
      rows.map(logs.sortedKeys).join('\n'),
      ...(rows.length > 1 ? [JSON.stringify(rows), JSON.stringify(rows, null, 2)] : []),
    ];
    for (const content of spellings) expect(essence(await drain(await open(content)))).toEqual(clean);
  });

  test('reads the same in whatever pieces it arrives', async () => {
    const open = opener();
    const bytes = Buffer.from(lines(rows));
    const clean = essence(await drain(await open(bytes)));
    const cuts = fc.array(fc.nat(bytes.length), { maxLength: 6 }).map((list) => list.sort((a, b) => a - b));
    const property = fc.asyncProperty(cuts, async (ends) => {
      const source = await open(bytes);
      write(source.path, '');
      const exchanges = [];
      for (const [index, end] of [...ends, bytes.length].entries()) {
        appendFileSync(source.path, bytes.subarray(ends[index - 1] ?? 0, end));
        exchanges.push(...(await drain(source)));
      }
      expect(essence(exchanges)).toEqual(clean);
    });
    await fc.assert(property, { ...SEEDED, numRuns: 30 });
  });

  test(`survives damaged bytes and values of the wrong type`, async () => {
    const open = opener();
    const bytes = Buffer.from(lines(rows));
    const spliced = fc
      .tuple(fc.nat(bytes.length), fc.nat(40), fc.string({ unit: fc.constantFrom(...'{}[]",:\\\n\0u9é') }))
      .map(([from, length, junk]) =>
        Buffer.concat([bytes.subarray(0, from), Buffer.from(junk), bytes.subarray(from + length)]),
      );
    const odd = fc.oneof(
      fc.jsonValue({ maxDepth: 2 }),
      fc.constantFrom(-1, 1e300, '__proto__', { toString: 1 }, [null]),
    );
    const retyped = fc.tuple(fc.nat(1e4), odd).map(([place, value]) => replaced(rows, place, value));
    const property = fc.asyncProperty(fc.oneof(spliced, retyped, retyped), async (content) => {
      const source = await open(content).catch((error) => void expect(error, name).toBeInstanceOf(InputError));
      for (const { request, logged } of source ? await drain(source) : []) {
        expect(request?.slice().length).toBe(request?.length);
        const { prompt = 0, read = 0, output = 0 } = logged?.usage ?? {};
        expect([prompt, read, output].every((tokens) => tokens >= 0 && Number.isFinite(tokens))).toBe(true);
      }
    });
    await fc.assert(property, SEEDED);
  });
});

test("a document's rows are found wherever its chunks end", () => {
  const object = fc.dictionary(fc.string(), fc.jsonValue({ stringUnit: 'binary' }));
  const property = fc.property(
    fc.array(object),
    fc.jsonValue(),
    fc.integer({ min: 1, max: 50 }),
    fc.nat(2),
    (rows, other, step, indent) => {
      const bytes = Buffer.from(JSON.stringify({ other, log: { other, entries: rows, after: other } }, null, indent));
      const cutter = new ValueCutter(['log', 'entries']);
      const found = [];
      for (let start = 0, end = step; start < bytes.length; end += step) {
        const chunk = bytes.subarray(start, end);
        start += cutter.cut(
          chunk,
          false,
          (from, to, member) => member || found.push(JSON.parse(chunk.toString('utf8', from, to))),
        );
      }
      expect(JSON.stringify(found)).toBe(JSON.stringify(rows));
      expect(cutter.open).toBe(false);
    },
  );
  fc.assert(property, SEEDED);
});
