import type { Piece } from './body.js';
import { commonLength } from './compare.js';
import { findPieces, NEEDLE } from './find-pieces.js';

export { findPieces } from './find-pieces.js';

const RECENT_BODIES = 48;
const RECENT_BYTES = 128 * 2 ** 20;
const MOST_TRIES = 3;
const NEARBY = 1024;

/** A few bytes that were new in a body. Threads share their preamble, but only a body's successor holds these. */
export interface Anchor {
  at: number;
  bytes: Buffer;
}

export interface Delta<Tag> {
  base: Tag | null;
  pieces: Piece[];
  anchors: Anchor[];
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

const copiedBytes = (pieces: Piece[]): number => pieces.reduce((sum, one) => sum + ('from' in one ? one.length : 0), 0);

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
    const continued = this.#continuedBy(bytes);
    const byPrefix = this.#recent
      .map((recent) => ({ recent, prefix: commonLength(recent.bytes, 0, bytes, 0) }))
      .sort((a, b) => b.prefix - a.prefix);
    const tries = byPrefix.filter(({ recent }) => continued.includes(recent)).slice(0, MOST_TRIES);
    let base: Recent<Tag> | null = null;
    let pieces: Piece[] = [bytes];
    let copied = 0;
    for (const candidate of new Set([...tries, ...byPrefix.slice(0, 1)])) {
      // One that is not continued is worth a try only as the last hope, or for a prefix longer than all found so far.
      if (base && (tries.includes(candidate) ? candidate.recent.bytes.length : candidate.prefix) <= copied) continue;
      const found = findPieces(candidate.recent.bytes, bytes);
      if (copiedBytes(found) > copied) [base, pieces, copied] = [candidate.recent, found, copiedBytes(found)];
    }
    const fresh = anchorsOf(pieces);
    const anchors = fresh.length > 0 || !base ? fresh : base.anchors;
    const share = base ? copied / base.bytes.length : 0;
    const superseded = share > 0.98 || (base && continued.includes(base) && share > 0.5) ? base : null;
    const remember = (tag: Tag): void => {
      let held = 0;
      this.#recent = [{ bytes, tag, anchors }, ...this.#recent.filter((one) => one !== superseded)].filter(
        (one, index) => (held += one.bytes.length) <= RECENT_BYTES && index < RECENT_BODIES,
      );
    };
    return { base: base ? base.tag : null, pieces, anchors, remember };
  }

  #continuedBy(bytes: Buffer): Recent<Tag>[] {
    const found = this.#recent.filter(({ anchors }) => anchors.some((anchor) => holdsNearby(bytes, anchor)));
    // Where old messages were dropped, an anchor has moved towards the front.
    for (const recent of this.#recent) {
      if (found.some((one) => one.bytes.length > bytes.length / 2)) break;
      const anchor = recent.anchors.at(-1);
      if (anchor && !found.includes(recent) && bytes.includes(anchor.bytes)) found.push(recent);
    }
    return found;
  }
}
