import type { Piece } from './body.js';
import { commonLength } from './compare.js';
import { findPieces, NEEDLE } from './find-pieces.js';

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
  /** Makes this body a base for later ones. Returns the one that it continues, which is no longer held. */
  remember(tag: Tag): Buffer | null;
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

/** From the end, where a loop's newest bytes are. */
const holds = (bytes: Buffer, anchor: Anchor): boolean => bytes.lastIndexOf(anchor.bytes) >= 0;

function byCommonPrefix<Tag>(recents: Recent<Tag>[], bytes: Buffer): Recent<Tag>[] {
  if (recents.length < 2) return recents;
  const prefixes = new Map(recents.map((recent) => [recent, commonLength(recent.bytes, 0, bytes, 0)]));
  return recents.toSorted((a, b) => prefixes.get(b)! - prefixes.get(a)!);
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
    const remember = (tag: Tag): Buffer | null => {
      // With nothing to compare it with, there is no telling which of a body's bytes are its own.
      const newest = { bytes, tag, anchors: base ? anchorsOf(pieces) : [] };
      let held = 0;
      this.#recent = [newest, ...this.#recent.filter((one) => !continues || one !== base)].filter(
        (one, index) => (held += one.bytes.length) <= RECENT_BYTES && index < RECENT_BODIES,
      );
      return continues ? base.bytes : null;
    };
    return { base: base ? base.tag : null, pieces, continues, remember };
  }

  #anchoredIn(bytes: Buffer): Recent<Tag>[] {
    const found = this.#recent.filter(({ anchors }) => anchors.some((anchor) => holdsNearby(bytes, anchor)));
    // Where old messages were dropped, an anchor has moved far.
    for (const recent of this.#recent) {
      if (found.some((one) => one.bytes.length > bytes.length / 2)) break;
      const anchor = recent.anchors.at(-1);
      if (anchor && !found.includes(recent) && holds(bytes, anchor)) found.push(recent);
    }
    return found;
  }

  #bestBase(bytes: Buffer, anchored: Recent<Tag>[]): { base: Recent<Tag> | null; pieces: Piece[] } {
    let base = null as Recent<Tag> | null;
    let pieces: Piece[] = [bytes];
    const attempt = (candidate: Recent<Tag>): void => {
      if (candidate === base || candidate.bytes.length <= copiedBytes(pieces)) return;
      const found = findPieces(candidate.bytes, bytes);
      if (copiedBytes(found) > copiedBytes(pieces)) [base, pieces] = [candidate, found];
    };
    byCommonPrefix(anchored, bytes).slice(0, MOST_TRIES).forEach(attempt);
    // A base that is nearly all used leaves little for another to gain.
    if (!base || copiedBytes(pieces) < 0.9 * base.bytes.length || copiedBytes(pieces) < bytes.length / 2) {
      byCommonPrefix(this.#recent, bytes).slice(0, 1).forEach(attempt);
    }
    return { base, pieces };
  }

  #continues(bytes: Buffer, base: Recent<Tag>, copied: number, anchored: boolean): boolean {
    const { length } = base.bytes;
    if (copied === length && bytes.length === length) return base === this.#recent[0];
    if (length - copied <= SLACK && bytes.length > length + NEEDLE / 2) return true;
    const newest = base.anchors.at(-1);
    return newest !== undefined && anchored && copied > length / 2 && holds(bytes, newest);
  }
}
