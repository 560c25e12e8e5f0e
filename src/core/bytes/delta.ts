import type { Piece } from './body.js';
import { commonLength } from './compare.js';

const NEEDLE = 48;
const SHORTEST_COPY = 96;
const RECENT_BODIES = 24;

/** Spells `next` as ranges of `base` and new bytes, finding its place again after each mismatch. */
export function findPieces(base: Buffer, next: Buffer): Piece[] {
  const pieces: Piece[] = [];
  let done = 0;
  let cursor = 0;
  let skip = 0;
  // Searching is bounded, so that unrelated bodies cost a few passes and no more.
  let budget = 16 * (base.length + next.length);
  while (done + skip + NEEDLE <= next.length && budget > 0) {
    let at = done + skip;
    let from = base.indexOf(next.subarray(at, at + NEEDLE), cursor);
    budget -= (from < 0 ? base.length : from) - cursor + 1024;
    let length = from < 0 ? 0 : commonLength(base, from, next, at);
    while (length > 0 && at > done && from > 0 && base[from - 1] === next[at - 1])
      [at, from, length] = [at - 1, from - 1, length + 1];
    if (length < SHORTEST_COPY) {
      skip = skip * 2 + NEEDLE;
      continue;
    }
    if (at > done) pieces.push(Buffer.from(next.subarray(done, at)));
    pieces.push({ from, length });
    [done, cursor, skip] = [at + length, from + length, 0];
  }
  if (done < next.length) pieces.push(Buffer.from(next.subarray(done)));
  return pieces;
}

/** Remembers recent bodies and spells each new one against the likeliest of them. */
export class DeltaEncoder<Tag> {
  #recent: { bytes: Buffer; tag: Tag }[] = [];

  /** `store` gets the base's tag and the pieces, and returns the tag that this body will be known by. */
  encode(bytes: Buffer, store: (base: Tag | null, pieces: Piece[]) => Tag): Tag {
    let base = this.#recent.at(-1);
    let longest = 0;
    for (const candidate of this.#recent) {
      const length = commonLength(candidate.bytes, 0, bytes, 0);
      if (length >= longest) [base, longest] = [candidate, length];
    }
    const tag = store(base?.tag ?? null, base ? findPieces(base.bytes, bytes) : [bytes]);
    const superseded = base && longest > 0.9 * base.bytes.length ? base : null;
    this.#recent = [...this.#recent.filter((one) => one !== superseded), { bytes, tag }].slice(-RECENT_BODIES);
    return tag;
  }
}
