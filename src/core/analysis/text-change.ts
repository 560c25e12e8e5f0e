import { parseObject } from '../dialects/events.js';
import { shorten } from '../format.js';
import { commonPrefixLength } from '../json/difference.js';
import { SURELY_VOLATILE, VOLATILE_PATTERNS } from '../prompts/phrases.js';

export interface TextChange {
  /** Null for an edit of no special kind. */
  kind: 'whitespace' | 'volatile-text' | null;
  /** `timestamp`, `date`, `id` or `counter`, for volatile text. */
  volatile: string | null;
  /** The line of each side where they part. */
  before: string;
  after: string;
}

const ANY_VOLATILE = new RegExp(
  Object.entries(VOLATILE_PATTERNS)
    .map(([name, { source }]) => `(?<${name}>${source})`)
    .join('|'),
  'g',
);
const INVISIBLE = /[\s\p{Cf}\p{Variation_Selector}]+/gu;
/** Enough around a difference to see the whole date or id that it is in. */
const MARGIN = 72;

function commonSuffixLength(a: string, b: string, most: number): number {
  let length = 0;
  const chunk = (text: string): string => text.slice(text.length - length - 256, text.length - length);
  while (length + 256 <= most && chunk(a) === chunk(b)) length += 256;
  while (length < most && a[a.length - 1 - length] === b[b.length - 1 - length]) length++;
  return length;
}

function ends(a: string, b: string): { prefix: number; suffix: number } {
  const prefix = commonPrefixLength(a, b);
  return { prefix, suffix: commonSuffixLength(a, b, Math.min(a.length, b.length) - prefix) };
}

function lineAt(text: string, index: number): string {
  const start = Math.max(index === 0 ? 0 : text.lastIndexOf('\n', index - 1) + 1, index - 60);
  const line = text.slice(start, index + 200).split(/(?<=[^\n])\n/, 1)[0]!;
  // Cloned, since a slice would keep the whole text alive.
  return structuredClone(shorten(line.replace(/^\n+/, ''), 140));
}

function volatileNameAt(text: string, index: number): string | null {
  for (const match of text.matchAll(ANY_VOLATILE)) {
    if (match.index + match[0].length < index) continue;
    return Object.keys(VOLATILE_PATTERNS).find((name) => match.groups![name] !== undefined)!;
  }
  return null;
}

function sameButForSpace(before: string, after: string): boolean {
  return before.replace(INVISIBLE, '').normalize() === after.replace(INVISIBLE, '').normalize();
}

export function classifyText(before: string, after: string): TextChange {
  const { prefix, suffix } = ends(before, after);
  const lines = { before: lineAt(before, prefix), after: lineAt(after, prefix) };
  const from = Math.max(0, prefix - MARGIN);
  const [was, is] = [before, after].map((text) => text.slice(from, text.length - suffix + MARGIN)) as [string, string];
  if (sameButForSpace(was, is)) return { kind: 'whitespace', volatile: null, ...lines };
  if (was.replace(ANY_VOLATILE, '\0') === is.replace(ANY_VOLATILE, '\0')) {
    return { kind: 'volatile-text', volatile: volatileNameAt(is, prefix - from) ?? 'counter', ...lines };
  }
  const added = after.slice(prefix, after.length - suffix);
  const clockAdded = before.length === prefix + suffix && added.length <= 120 && SURELY_VOLATILE.test(added);
  return clockAdded
    ? { kind: 'volatile-text', volatile: 'timestamp', ...lines }
    : { kind: null, volatile: null, ...lines };
}

/** Whether one text is plausibly the other, edited: half of it stands, or most of its lines do. */
export function resembles(a: string, b: string): boolean {
  const { prefix, suffix } = ends(a, b);
  if (2 * (prefix + suffix) >= Math.max(a.length, b.length) || classifyText(a, b).kind !== null) return true;
  const lines = new Set(a.split('\n'));
  const kept = b.split('\n').reduce((sum, line) => sum + (lines.has(line) ? line.length : 0), 0);
  return 2 * kept >= Math.min(a.length, b.length) && kept > 0;
}

/** Whether two texts spell the same JSON but for key order, as a tool call's arguments may. */
export function sameJson(a: string | undefined, b: string | undefined): boolean {
  const sorted = (text: string | undefined): string | undefined =>
    JSON.stringify(text && parseObject(text), (_key, value: unknown) =>
      value?.constructor === Object
        ? Object.fromEntries(Object.entries(value).sort(([x], [y]) => (x < y ? -1 : 1)))
        : value,
    );
  return Boolean(a?.startsWith('{') && parseObject(a)) && sorted(a) === sorted(b);
}
