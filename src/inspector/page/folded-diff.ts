import { diffArrays, diffWordsWithSpace } from 'diff';
import type { DiffLine, DiffPart } from '../protocol.js';

/** Bounds on the search for a shortest edit. Past them, the two sides are shown whole, one after the other. */
const MOST_LINE_EDITS = 300;
const MOST_WORD_EDITS = 60;
const MOST_LINES_COMPARED = 4000;
/** Per line of context asked for: differing lines shown in a row, lines shown in all, characters kept in a long line. */
const RUN_LINES = 8;
const TOTAL_LINES = 60;
const LINE_CHARS = 50;

const splitsPair = (text: string, at: number): boolean => /[\udc00-\udfff]/.test(text[at] ?? '');

/** How many items two sequences share at their start, and then at their end. */
function sharedEnds<T>(a: ArrayLike<T>, b: ArrayLike<T>): [head: number, tail: number] {
  const most = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < most && a[head] === b[head]) head++;
  while (head + tail < most && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  return [head, tail];
}

/** Marks the characters that differ between two versions of a line. */
function highlight(before: string, after: string): [DiffPart[], DiffPart[]] {
  let [head, tail] = sharedEnds(before, after);
  if (splitsPair(before, head)) head--;
  if (splitsPair(before, before.length - tail)) tail--;
  const [removed, added] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
  const brief = removed.length + added.length < 20_000;
  const words = brief ? diffWordsWithSpace(removed, added, { maxEditLength: MOST_WORD_EDITS }) : undefined;
  const side = (line: string, middle: string, other: 'added' | 'removed'): DiffPart[] => [
    [line.slice(0, head), false],
    ...(words?.filter((word) => !word[other]).map((word): DiffPart => [word.value, word.added || word.removed]) ?? [
      [middle, true],
    ]),
    [line.slice(line.length - tail), false],
  ];
  return [side(before, removed, 'added'), side(after, added, 'removed')];
}

/** Shortens the stretches of a long line, keeping the ends that touch a difference. */
function clip(parts: DiffPart[], context: number): DiffPart[] {
  const kept = parts.filter(([text]) => text !== '');
  return kept.map(([text, changed], place) => {
    const chars = context * LINE_CHARS * (changed || kept.length === 1 ? 4 : 1);
    if (text.length <= 2 * chars) return [text, changed];
    const whole = (at: number): number => (splitsPair(text, at) ? at - 1 : at);
    const start = changed || place > 0 || kept.length === 1 ? text.slice(0, whole(chars)) : '';
    const end = place < kept.length - 1 ? text.slice(whole(text.length - chars)) : '';
    return [`${start} ⋯ ${end}`, changed];
  });
}

interface Hunk {
  same: string[];
  removed: string[];
  added: string[];
}

/** Runs of identical lines, each followed by what differs after it. The last has no difference. */
function hunksOf(before: string[], after: string[]): Hunk[] {
  const [head, tail] = sharedEnds(before, after);
  const [removed, added] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
  const brief = removed.length + added.length <= MOST_LINES_COMPARED;
  const edits = brief ? diffArrays(removed, added, { maxEditLength: MOST_LINE_EDITS }) : undefined;
  const hunks: Hunk[] = [{ same: before.slice(0, head), removed: edits ? [] : removed, added: edits ? [] : added }];
  for (const edit of edits ?? []) {
    if (edit.added || edit.removed) hunks.at(-1)![edit.added ? 'added' : 'removed'] = edit.value;
    else hunks.push({ same: edit.value, removed: [], added: [] });
  }
  return [...hunks, { same: before.slice(before.length - tail), removed: [], added: [] }];
}

/** A diff of bounded size, whatever the size of the texts. `context` scales all that is kept. */
export function foldedDiff(before: string, after: string, context: number): DiffLine[] {
  const lines: DiffLine[] = [];
  const show = (kind: 'same' | 'removed' | 'added', parts: DiffPart[]): void =>
    void lines.push({ kind, parts: clip(parts, context) });
  const linesOf = (text: string): string[] => (text === '' ? [] : text.split('\n'));
  const hunks = hunksOf(linesOf(before), linesOf(after));

  for (const [place, hunk] of hunks.entries()) {
    if (lines.length > context * TOTAL_LINES && place < hunks.length - 1) {
      const left = hunks.slice(place).reduce((sum, { removed, added }) => sum + removed.length + added.length, 0);
      return [...lines, { kind: 'cut', lines: left }];
    }
    const { same, removed, added } = hunk;
    const lead = place === 0 ? 0 : context;
    const folded = same.length - lead - (place === hunks.length - 1 ? 0 : context);
    for (let index = 0; index < same.length; index++) {
      if (index === lead && folded > 1) {
        lines.push({ kind: 'fold', lines: folded });
        index += folded - 1;
      } else show('same', [[same[index]!, false]]);
    }

    const most = context * RUN_LINES;
    const pairs = removed.length === added.length || Math.min(removed.length, added.length) === 1 ? most : 1;
    const marked = removed.slice(0, Math.min(pairs, added.length)).map((line, index) => highlight(line, added[index]!));
    for (const [side, kind] of (['removed', 'added'] as const).entries()) {
      hunk[kind].slice(0, most).forEach((line, index) => show(kind, marked[index]?.[side] ?? [[line, false]]));
      if (hunk[kind].length > most) lines.push({ kind: 'cut', lines: hunk[kind].length - most });
    }
  }
  return lines;
}
