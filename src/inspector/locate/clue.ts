/** A place in one file's text. A score of `CONVINCING` needs no other evidence. */
export interface Hit {
  start: number;
  end: number;
  score: number;
  reason: string;
}

export const CONVINCING = 20;

/** Finds, in one file's text, the places that may be at fault. */
export type Clue = (source: string, isCallSite: boolean) => Hit[];

/** Bounds the work on a file that repeats one phrase throughout. */
export const MAX_HITS_PER_FILE = 200;

export function hitsOf(source: string, pattern: RegExp, score: number, reason: string): Hit[] {
  const hits: Hit[] = [];
  for (const { 0: text, index } of source.matchAll(pattern)) {
    if (hits.push({ start: index, end: index + text.length, score, reason }) === MAX_HITS_PER_FILE) break;
  }
  return hits;
}
