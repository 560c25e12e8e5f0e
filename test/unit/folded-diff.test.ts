import fc from 'fast-check';
import { expect, test } from 'vitest';
import { foldedDiff } from '../../src/inspector/page/folded-diff.js';
import { prose } from '../support/loop.js';

const SIGNS = { same: ' ', removed: '-', added: '+' };

const drawn = (before: string, after: string, context = 1) =>
  foldedDiff(before, after, context).map((line) =>
    'lines' in line
      ? `${line.kind} ${line.lines}`
      : SIGNS[line.kind] + line.parts.map(([text, changed]) => (changed ? `[${text}]` : text)).join(''),
  );

test('folds identical lines and marks the characters that differ', () => {
  const text = (time: string) => ['a', 'b', 'c', 'd', `at ${time}`, 'e', 'f', 'g'].join('\n');
  expect(drawn(text('9:02:20'), text('9:02:26'))).toEqual([
    'fold 3',
    ' d',
    '-at 9:02:2[0]',
    '+at 9:02:2[6]',
    ' e',
    'fold 2',
  ]);
});

test('keeps a surrogate pair whole', () => {
  expect(drawn('a😀b', 'a😁b')).toEqual(['-a[😀]b', '+a[😁]b']);
});

test('shows a difference deep inside one long line', () => {
  const [, added] = drawn(`${'x'.repeat(1e6)}1${'y'.repeat(1e6)}`, `${'x'.repeat(1e6)}2${'y'.repeat(1e6)}`);
  expect(added).toMatch(/^\+ ⋯ x{50}\[2\]y{50} ⋯ $/);
});

test('stays small for two large unrelated texts, and says what it left out', () => {
  const lines = drawn(prose(1e6, 1), prose(1e6, 2));
  expect(lines.length).toBeLessThan(30);
  expect(lines.filter((line) => line.startsWith('cut'))).toHaveLength(2);
});

test('with enough context, each side can be read back from the diff', () => {
  const text = fc
    .array(fc.constantFrom('a', 'b ', '\n', '\r\n', 'é', '😀', '😁'), { maxLength: 40 })
    .map((parts) => parts.join(''));
  const side = (lines, other: string) =>
    lines
      .filter(({ kind }) => kind !== other)
      .map(({ parts }) => parts.map(([part]) => part).join(''))
      .join('\n');
  fc.assert(
    fc.property(text, text, (before, after) => {
      const lines = foldedDiff(before, after, 100);
      expect([side(lines, 'added'), side(lines, 'removed')]).toEqual([before, after]);
    }),
    { seed: 1, numRuns: 500 },
  );
});
