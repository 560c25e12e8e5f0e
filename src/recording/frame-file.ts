import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { decodeFrame, FRAME_HEAD_BYTES, frameLength, GROUP_FRAMES, Kind, MARKER, xor, type Frame } from './format.js';

const SEARCH_BYTES = 2 ** 16;

/** A recording as it was when opened, read frame by frame. */
export class FrameFile {
  readonly size: number;
  readonly #descriptor: number;

  constructor(path: string) {
    this.#descriptor = openSync(path, 'r');
    this.size = fstatSync(this.#descriptor).size;
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  bytesAt(position: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(length, this.size - position)));
    return bytes.subarray(0, readSync(this.#descriptor, bytes, 0, bytes.length, position));
  }

  /** `cut`: the file ends inside it, as it does during a write and after a crash. */
  frameAt(position: number): Frame | 'cut' | 'damaged' {
    if (position + FRAME_HEAD_BYTES > this.size) return 'cut';
    const length = frameLength(this.bytesAt(position, FRAME_HEAD_BYTES));
    if (length === null) return 'damaged';
    if (position + length > this.size) return 'cut';
    return decodeFrame(this.bytesAt(position, length)) ?? 'damaged';
  }

  /** Where the next sound frame head after `position` is, or the end of the file. */
  nextHead(position: number): number {
    for (let start = position + 1; start < this.size; start += SEARCH_BYTES) {
      const bytes = this.bytesAt(start, SEARCH_BYTES + FRAME_HEAD_BYTES);
      for (let at = bytes.indexOf(MARKER); at >= 0; at = bytes.indexOf(MARKER, at + 1)) {
        if (frameLength(bytes.subarray(at)) !== null) return start + at;
      }
    }
    return this.size;
  }

  /** The frame that filled a damaged range, from its group's parity. Null if that is missing or has more damage. */
  rebuild(start: number, end: number): Frame | null {
    const after = this.#framesBetween(end, this.size);
    const parity = after.pop();
    if (parity?.kind !== Kind.parity || parity.payload.length < 4) return null;
    const groupStart = after.reduce((sum, frame) => sum + frame.bytes.length, end) - parity.payload.readUInt32LE();
    if (groupStart < 0 || groupStart > start) return null;
    const others = [...this.#framesBetween(groupStart, start), ...after];
    return decodeFrame(xor([...others.map((frame) => frame.bytes), parity.payload.subarray(4).reverse()]));
  }

  /** Sound frames in a row, up to the end of their group. */
  #framesBetween(start: number, end: number): Frame[] {
    const frames: Frame[] = [];
    for (let position = start; position < end && frames.length <= GROUP_FRAMES;) {
      const frame = this.frameAt(position);
      if (typeof frame === 'string') break;
      frames.push(frame);
      if (frame.kind === Kind.parity) break;
      position += frame.bytes.length;
    }
    return frames;
  }
}
