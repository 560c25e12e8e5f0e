/** A range of the base body that this body repeats. */
export interface Copy {
  from: number;
  length: number;
}

/** New bytes, or a range of the base. */
export type Piece = Buffer | Copy;

interface Range {
  start: number;
  end: number;
  /** Where these bytes go in the output. */
  at: number;
}

/**
 * A request body, held as what it adds to an earlier one. A loop resends its history, so this keeps memory and
 * parsing in step with the new bytes.
 */
export class Body {
  readonly length: number;
  /** Offset of each piece in this body. */
  readonly starts: readonly number[];
  #windows: { start: number; bytes: Buffer }[] | null = null;

  private constructor(
    readonly base: Body | null,
    readonly pieces: readonly Piece[],
  ) {
    let length = 0;
    this.starts = pieces.map((piece) => (length += piece.length) - piece.length);
    this.length = length;
  }

  static of(bytes: Buffer): Body {
    return new Body(null, [bytes]);
  }

  /** Each `Copy` must lie inside `base`. The pieces are kept, so they should not be views of a larger buffer. */
  static derive(base: Body | null, pieces: readonly Piece[]): Body {
    return new Body(base, pieces);
  }

  /** The bytes, not to be written to. */
  slice(start = 0, end = this.length): Buffer {
    const [only] = this.pieces;
    if (this.pieces.length === 1 && Buffer.isBuffer(only)) return only.subarray(start, end);
    const output = Buffer.allocUnsafe(Math.max(0, Math.min(end, this.length) - start));
    let pending = this.#fill(output, [{ start, end: start + output.length, at: 0 }]);
    for (let body = this.base; body && pending.length > 0; body = body.base) pending = body.#fill(output, pending);
    return output;
  }

  /** Like `slice`, but remembered until `release`, so that the next body need not walk the whole chain for it. */
  window(start: number, end: number): Buffer {
    const bytes = this.slice(start, end);
    (this.#windows ??= []).push({ start, bytes });
    return bytes;
  }

  release(): void {
    this.#windows = null;
  }

  /** Writes what this body holds itself, and returns the ranges to ask its base for. */
  #fill(output: Buffer, ranges: Range[]): Range[] {
    const inherited: Range[] = [];
    for (const { start, end, at } of ranges) {
      const held = this.#windows?.find((one) => one.start <= start && end <= one.start + one.bytes.length);
      if (held) {
        held.bytes.copy(output, at, start - held.start, end - held.start);
        continue;
      }
      for (let index = lastAtOrBefore(this.starts, start), offset = start; offset < end; index++) {
        const piece = this.pieces[index]!;
        const skip = offset - this.starts[index]!;
        const count = Math.min(piece.length - skip, end - offset);
        const target = at + offset - start;
        if ('from' in piece) inherited.push({ start: piece.from + skip, end: piece.from + skip + count, at: target });
        else piece.copy(output, target, skip, skip + count);
        offset += count;
      }
    }
    return inherited;
  }
}

/** Index of the last value that is at most `limit` in an ascending list, or -1. */
export function lastAtOrBefore(ascending: ArrayLike<number>, limit: number): number {
  let low = 0;
  let high = ascending.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (ascending[middle]! <= limit) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
