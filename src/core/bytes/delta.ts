import type { Piece } from './body.js';
import { commonLength } from './compare.js';
import { findPieces, NEEDLE } from './find-pieces.js';

export { findPieces } from './find-pieces.js';

const RECENT_BODIES = 48;
const RECENT_BYTES = 128 * 2 ** 20;
const MOST_TRIES = 3;
const NEARBY = 1024;
/** What a successor may drop of a body that it otherwise extends: a moved marker, a timestamp, closing brackets. */
const SLACK = 144;

/** A few bytes that were new in a body. Threads share their preamble, but only a body's successor holds these. */
interface Anchor {
  at: number;
  bytes: Buffer;
}

export interface Delta<Tag> {
  base: Tag | null;
  pieces: Piece[];
  /** This body is the base's next turn or a retry of it, and not just one with the same preamble. */
  continues: boolean;
  /** Makes this body a base for later ones. */
  remember(tag: Tag): void;
}

interface Recent<Tag> {
  bytes: Buffer;
  tag: Tag;
  anchors: Anchor[];
}

/** From the middle of the last pieces that are new. The ends of a piece are often JSON that every turn has. */
function anchorsOf(pieces: Piece[]): Anchor[] {
  let end = 0;
  const anchors: Anchor[] = [];
  for (const piece of pieces) {
    end += piece.length;
    if ('from' in piece || piece.length < 2 * NEEDLE) continue;
    const middle = (piece.length - NEEDLE) >> 1;
    anchors.push({ at: end - piece.length + middle, bytes: Buffer.from(piece.subarray(middle, middle + NEEDLE)) });
  }
  return anchors.slice(-3);
}

function holdsNearby(bytes: Buffer, anchor: Anchor): boolean {
  return bytes.subarray(Math.max(0, anchor.at - NEARBY), anchor.at + NEARBY).includes(anchor.bytes);
}

function copiedBytes(pieces: Piece[]): number {
  return pieces.reduce((sum, piece) => sum + ('from' in piece ? piece.length : 0), 0);
}

/** Remembers the newest body of each thread and spells each new one against the likeliest of them. */
export class DeltaEncoder<Tag> {
  /** Newest first. */
  #recent: Recent<Tag>[] = [];

  get heldBytes(): number {
    return this.#recent.reduce((sum, one) => sum + one.bytes.length, 0);
  }

  /** `store` gets the base's tag and the pieces, and returns the tag that this body will be known by. */
  encode(bytes: Buffer, store: (base: Tag | null, pieces: Piece[]) => Tag): Tag {
    const delta = this.plan(bytes);
    const tag = store(delta.base, delta.pieces);
    delta.remember(tag);
    return tag;
  }

  /** The first half of `encode`, which changes nothing. */
  plan(bytes: Buffer): Delta<Tag> {
    const anchored = this.#anchoredIn(bytes);
    const { base, pieces } = this.#bestBase(bytes, anchored);
    const continues = base !== null && this.#continues(bytes, base, copiedBytes(pieces), anchored.includes(base));
    const remember = (tag: Tag): void => {
      // With nothing to compare it with, there is no telling which of a body's bytes are its own.
      const newest = { bytes, tag, anchors: base ? anchorsOf(pieces) : [] };
      let held = 0;
      this.#recent = [newest, ...this.#recent.filter((one) => !continues || one !== base)].filter(
        (one, index) => (held += one.bytes.length) <= RECENT_BYTES && index < RECENT_BODIES,
      );
    };
    return { base: base ? base.tag : null, pieces, continues, remember };
  }

  #anchoredIn(bytes: Buffer): Recent<Tag>[] {
    const found = this.#recent.filter(({ anchors }) => anchors.some((anchor) => holdsNearby(bytes, anchor)));
    // Where old messages were dropped, an anchor has moved far.
    for (const recent of this.#recent) {
      if (found.some((one) => one.bytes.length > bytes.length / 2)) break;
      const anchor = recent.anchors.at(-1);
      if (anchor && !found.includes(recent) && bytes.includes(anchor.bytes)) found.push(recent);
    }
    return found;
  }

  #bestBase(bytes: Buffer, anchored: Recent<Tag>[]): { base: Recent<Tag> | null; pieces: Piece[] } {
    const byPrefix = this.#recent
      .map((recent) => ({ recent, prefix: this.#recent.length > 1 ? commonLength(recent.bytes, 0, bytes, 0) : 0 }))
      .sort((a, b) => b.prefix - a.prefix);
    const likely = byPrefix.filter(({ recent }) => anchored.includes(recent)).slice(0, MOST_TRIES);
    let base: Recent<Tag> | null = null;
    let pieces: Piece[] = [bytes];
    for (const candidate of new Set([...likely, ...byPrefix.slice(0, 1)])) {
      const hope = likely.includes(candidate) ? candidate.recent.bytes.length : candidate.prefix;
      if (base && hope <= copiedBytes(pieces)) continue;
      const found = findPieces(candidate.recent.bytes, bytes);
      if (copiedBytes(found) > copiedBytes(pieces)) [base, pieces] = [candidate.recent, found];
    }
    return { base, pieces };
  }

  #continues(bytes: Buffer, base: Recent<Tag>, copied: number, anchored: boolean): boolean {
    const { length } = base.bytes;
    if (copied === length && bytes.length === length) return base === this.#recent[0];
    if (length - copied <= SLACK && bytes.length > length + NEEDLE / 2) return true;
    const newest = base.anchors.at(-1);
    return newest !== undefined && anchored && copied > length / 2 && bytes.lastIndexOf(newest.bytes) >= 0;
  }
}
