import { lastAtOrBefore, type Body } from '../bytes/body.js';
import { HOLE, parseTree, type JsonNode } from '../json/tree.js';
import type { PlacedList, Prompt } from './prompt.js';

/** Consecutive elements of an earlier prompt whose bytes this body repeats. */
export interface Run {
  list: PlacedList;
  first: number;
  last: number;
  /** From their offsets there to those here. */
  shift: number;
  start: number;
  end: number;
}

/** A body's JSON with a hole for each run, so that only its new bytes are parsed. */
export interface Outline {
  root: JsonNode;
  /** By the offset of their hole. */
  runs: Map<number, Run>;
  /** Turns an offset in the outline into one in the body. */
  offsetOf: (outlineOffset: number) => number;
}

function findRuns(body: Body, base: Prompt): Run[] {
  const runs: Run[] = [];
  body.pieces.forEach((piece, index) => {
    if (!('from' in piece)) return;
    const shift = body.starts[index]! - piece.from;
    const limit = piece.from + piece.length;
    for (const list of base.lists) {
      const { starts, elements } = list;
      if (!starts) continue;
      const endOf = (at: number): number => starts[at]! + elements[at]!.length;
      const first = lastAtOrBefore(starts, piece.from - 1) + 1;
      let last = lastAtOrBefore(starts, limit);
      if (last >= first && endOf(last) > limit) last--;
      if (last >= first)
        runs.push({ list, first, last, shift, start: starts[first]! + shift, end: endOf(last) + shift });
    }
  });
  return runs.sort((a, b) => a.start - b.start);
}

/** `base` is the prompt of the body that this one derives from. Without it, the whole body is parsed. */
export function outline(body: Body, base: Prompt | undefined): Outline {
  const runs = new Map<number, Run>();
  const chunks: Buffer[] = [];
  const chunkStarts = [0];
  const bodyStarts = [0];
  for (const run of base ? findRuns(body, base) : []) {
    const gap = body.window(bodyStarts.at(-1)!, run.start);
    chunks.push(gap, Buffer.of(HOLE));
    runs.set(chunkStarts.at(-1)! + gap.length, run);
    chunkStarts.push(chunkStarts.at(-1)! + gap.length + 1);
    bodyStarts.push(run.end);
  }
  const rest = body.window(bodyStarts.at(-1)!, body.length);
  return {
    root: runs.size > 0 ? parseTree(Buffer.concat([...chunks, rest]), { holes: true }) : parseTree(rest),
    runs,
    offsetOf(offset) {
      const chunk = lastAtOrBefore(chunkStarts, offset);
      return bodyStarts[chunk]! + offset - chunkStarts[chunk]!;
    },
  };
}
