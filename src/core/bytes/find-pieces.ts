import type { Copy, Piece } from './body.js';
import { commonLength, commonLengthBefore } from './compare.js';

/** Long enough to be rare in text, and for `indexOf` to move in large steps. */
export const NEEDLE = 48;
const SHORTEST_COPY = 96;
/** How far past its place the base is searched first. An edit seldom shifts the rest by more. */
const NEARBY = 2048;

interface Range {
  start: number;
  end: number;
}

/**
 * Spells `next` as ranges of `base` and new bytes, finding its place again after each mismatch. Only the ranges of the
 * base that have not been copied yet are searched, so the bytes that a loop appends cost no search at all.
 */
export function findPieces(base: Buffer, next: Buffer): Piece[] {
  const pieces: Piece[] = [];
  /** Ranges that were jumped over, which moved content may come from. */
  let passed: Range[] = [];
  let cursor = 0;
  let done = 0;
  // Far searches are rationed, so that unrelated bodies cost a few passes and no more.
  let budget = 4 * (base.length + next.length);

  /** The longest run around `next[at]` that starts at `base[from]`, and where in `next` it begins. */
  function runAt(from: number, at: number): (Copy & { at: number }) | null {
    const before = commonLengthBefore(base, from, next, at, Math.min(from, at - done));
    const length = before + commonLength(base, from, next, at);
    return length >= SHORTEST_COPY ? { from: from - before, length, at: at - before } : null;
  }

  function search({ start, end }: Range, at: number, rationed: boolean): ReturnType<typeof runAt> {
    if (end - start < NEEDLE || (rationed && budget <= 0)) return null;
    const found = base.subarray(start, end).indexOf(next.subarray(at, at + NEEDLE));
    if (rationed) budget -= (found < 0 ? end - start : found) + NEARBY;
    return found < 0 ? null : runAt(start + found, at);
  }

  function copy({ from, length, at }: Copy & { at: number }): void {
    if (at > done) pieces.push(Buffer.from(next.subarray(done, at)));
    pieces.push({ from, length });
    done = at + length;
    const end = from + length;
    const left =
      from >= cursor
        ? [{ start: cursor, end: from }]
        : passed.splice(0).flatMap((range) => [
            { start: range.start, end: Math.min(range.end, from) },
            { start: Math.max(range.start, end), end: range.end },
          ]);
    passed = [...passed, ...left.filter((range) => range.end - range.start >= SHORTEST_COPY)].slice(-32);
    cursor = Math.max(cursor, end);
  }

  const prefix = runAt(0, 0);
  if (prefix) copy(prefix);
  // Probes lie ever further apart; a match is then extended backwards to its true start.
  for (let skip = NEEDLE; done + skip + NEEDLE <= next.length;) {
    const at = done + skip;
    const near = Math.min(base.length, cursor + skip + NEARBY);
    let run = search({ start: cursor, end: near }, at, false);
    if (!run && skip > 2 * NEEDLE) {
      run = search({ start: Math.max(cursor, near - NEEDLE), end: base.length }, at, true);
      for (const range of passed) run ??= search(range, at, true);
    }
    if (run) copy(run);
    skip = run ? NEEDLE : skip + Math.min(skip, Math.floor(1024 + skip / 4));
  }
  const suffix = runAt(base.length, next.length);
  if (suffix) copy(suffix);
  if (done < next.length) pieces.push(Buffer.from(next.subarray(done)));
  return pieces;
}
