import { expect, test } from 'vitest';
import { parseFilter } from '../../webview/timeline/parse-filter.js';

const base = { model: 'claude-sonnet-4-6', outcome: 'complete', changes: [], cause: null, lostUsd: null };
const rows = [
  { ...base, index: 0, verdict: 'cold', label: 'cold start', tokens: 10_000, read: 0, gapMs: null },
  { ...base, index: 1, verdict: 'hit', label: 'hit', tokens: 50_000, read: 45_000, gapMs: 4000 },
  {
    ...base,
    index: 2,
    verdict: 'miss',
    label: 'expired',
    cause: 'expired',
    tokens: 60_000,
    read: 0,
    gapMs: 400_000,
    lostUsd: 0.2,
  },
  {
    ...base,
    index: 3,
    verdict: 'unknown',
    label: 'error 429',
    outcome: 'error',
    tokens: 61_000,
    read: null,
    gapMs: 500,
  },
];
const threadOf = (index: number) =>
  index === 1 ? { name: 'Find the tests', kind: 'sub-agent' } : { name: 'main', kind: 'main' };

test.each([
  ['', [1, 2, 3, 4]],
  ['is:', [1, 2, 3, 4]],
  ['IS:Miss', [3]],
  ['is:miss,error', [3, 4]],
  ['-is:hit prompt:>50k', [3, 4]],
  ['prompt:>=50k', [2, 3, 4]],
  ['prompt:10-50k', [1, 2]],
  ['read:<50%', [1, 3]],
  ['gap:>5m', [3]],
  ['gap:<=500ms', [4]],
  ['lost:>$0.1', [3]],
  ['turn:2-3', [2, 3]],
  ['thread:"the tests"', [2]],
  ['429', [4]],
])('%j keeps turns %j', (text, turns) => {
  const { matches, problem } = parseFilter(text);
  expect(rows.filter((row) => matches(row, threadOf(row.index))).map(({ index }) => index + 1)).toEqual(turns);
  expect(problem).toBeNull();
});

test.each(['is:warm', 'gap:soon', 'gap:>5k', 'constructor:1'])('%j is named as a problem', (text) => {
  expect(parseFilter(text).problem).toContain(`${text.split(':')[0]}:`);
});
