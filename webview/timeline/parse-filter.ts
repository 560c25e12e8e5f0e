import type { Row, ThreadRow } from '../../src/inspector/protocol.js';

type Reader<T> = (row: Row, thread: ThreadRow | undefined) => T;
type Test = Reader<boolean>;

export interface Filter {
  matches: Test;
  /** Why a term was left out. */
  problem: string | null;
}

const KINDS = ['miss', 'hit', 'cold', 'unknown', 'error', 'aborted', 'retry', 'prewarm', 'changed', 'idle'];
const TOKENS = { '': 1, k: 1e3, m: 1e6 };
const TIME = { '': 1000, ms: 1, s: 1000, m: 60_000, min: 60_000, h: 3_600_000 };

const FIGURES = new Map<string, [value: (row: Row) => number | null, units: Record<string, number>]>([
  ['turn', [(row) => row.index + 1, { '': 1 }]],
  ['prompt', [(row) => row.tokens, TOKENS]],
  ['read', [({ read, tokens }) => (read === null ? null : (100 * read) / tokens), { '': 1, '%': 1 }]],
  ['cost', [(row) => row.costUsd, { '': 1 }]],
  ['lost', [(row) => row.lostUsd, { '': 1 }]],
  ['gap', [(row) => row.gapMs, TIME]],
  ['ttft', [(row) => row.firstByteMs, TIME]],
]);

const TEXTS = new Map<string, Reader<string>>([
  ['cause', (row) => (row.cause ? `${row.cause} ${row.label}` : '')],
  ['thread', (_, thread) => `${thread?.name} ${thread?.kind}`],
  ['model', (row) => row.model],
]);

const containing =
  (texts: Reader<string>[], part: string): Test =>
  (row, thread) =>
    texts.some((text) => text(row, thread).toLowerCase().includes(part));

function kindsOf(row: Row): unknown[] {
  const { verdict, outcome, retry, prewarm, changes, idle } = row;
  return [verdict, outcome, retry && 'retry', prewarm && 'prewarm', changes.length > 0 && 'changed', idle && 'idle'];
}

/** `>50k`, `<=2s`, `10-20` or `7`. */
function rangeTest(text: string, units: Record<string, number>): ((value: number) => boolean) | null {
  const [, operator = '', ...ends] = /^([<>]=?)?\$?([\d.]+)([a-z%]*)(?:-\$?([\d.]+)([a-z%]*))?$/.exec(text) ?? [];
  const low = Number(ends[0]) * units[ends[1] || (ends[3] ?? '')]!;
  const high = ends[2] ? Number(ends[2]) * units[ends[3]!]! : low;
  if (Number.isNaN(low + high)) return null;
  if (!operator) return (value) => low <= value && value <= high;
  return (value) => (value === low ? operator.endsWith('=') : value > low === operator.startsWith('>'));
}

/** A test, or why the term is not one. */
function termTest(key: string | undefined, value: string): Test | string {
  if (key === undefined) return containing([(row) => `${row.label} ${row.verdict}`, ...TEXTS.values()], value);
  const [text, figure] = [TEXTS.get(key), FIGURES.get(key)];
  if (text) return containing([text], value);
  if (key === 'is') {
    const kinds = value.split(',');
    if (!kinds.every((kind) => KINDS.includes(kind))) return `is: takes ${KINDS.join(', ')}.`;
    return (row) => kindsOf(row).some((kind) => kinds.includes(kind as string));
  }
  if (!figure) return `There is no ${key}: filter. Try ${['is', ...TEXTS.keys(), ...FIGURES.keys()].join(': ')}:`;
  const within = rangeTest(value, figure[1]);
  if (!within) return `${key}: takes a number, such as ${key}:>5 or ${key}:5-10.`;
  return (row) => {
    const found = figure[0](row);
    return found !== null && within(found);
  };
}

/** Every term must hold. A leading minus turns one round, and quotes keep spaces. */
export function parseFilter(text: string): Filter {
  const tests: Test[] = [];
  let problem: string | null = null;
  for (const [, minus, key, quoted, bare] of text.toLowerCase().matchAll(/(-)?(?:([a-z]+):)?(?:"([^"]*)"?|(\S*))/g)) {
    const value = quoted ?? bare;
    if (!value) continue;
    const test = termTest(key, value);
    if (typeof test === 'string') problem ??= test;
    else tests.push(minus ? (row, thread) => !test(row, thread) : test);
  }
  return { matches: (row, thread) => tests.every((test) => test(row, thread)), problem };
}
