import { setImmediate } from 'node:timers/promises';
import type { Body } from '../core/bytes/body.js';
import type { Exchange } from '../core/exchange.js';
import { formatCount, plural } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import { FRAME_HEAD_BYTES, isRecording, Kind, MAGIC, type Frame, type RecordingHeader } from './format.js';
import { FrameFile } from './frame-file.js';
import { decodeExchange, decodeHeader } from './records.js';

export { isRecording, type RecordingHeader } from './format.js';

export interface ReadOptions {
  signal?: AbortSignal;
  onProgress?: (bytesRead: number, totalBytes: number) => void;
  /** The file was cut or replaced: forget all so far, since it is read again from its start. */
  onRestart?: () => void;
}

/** Short, since a page that is loading needs several turns of the event loop. */
const BATCH_MS = 3;
/** The magic and the header's frame head, whose checksum covers the time of creation. */
const IDENTITY_BYTES = MAGIC.length + FRAME_HEAD_BYTES;

function openRecording(file: string): FrameFile {
  const frames = new FrameFile(file);
  try {
    const start = frames.bytesAt(0, IDENTITY_BYTES);
    // A file that was created a moment ago may hold less than its magic.
    if (isRecording(start) || start.equals(MAGIC.subarray(0, start.length))) return frames;
    throw new InputError(`${file} is not a Warmtrace recording.`);
  } catch (error) {
    frames.close();
    throw error;
  }
}

/** Null where the header is damaged or not yet written. Reads nothing but the header. */
export function readHeader(file: string): RecordingHeader | null {
  const frames = openRecording(file);
  try {
    const frame = frames.frameAt(MAGIC.length);
    return typeof frame === 'string' ? null : decodeHeader(frame.payload, file);
  } catch (error) {
    if (error instanceof InputError) throw error;
    return null;
  } finally {
    frames.close();
  }
}

class Progress {
  position = MAGIC.length;
  identity: Buffer = Buffer.alloc(0);
  header: RecordingHeader | null = null;
  readonly requests = new Map<number, Body>();
  /** Byte offsets of damage. */
  readonly repaired: number[] = [];
  readonly skipped: number[] = [];
  orphans = 0;
  cut = false;
}

/** Follows a recording as it grows. Requests come as derived bodies, so memory follows the new bytes. */
export class RecordingReader {
  #progress = new Progress();

  constructor(readonly file: string) {}

  /** Null until it has been read. */
  get header(): RecordingHeader | null {
    return this.#progress.header;
  }

  /** The damage met so far, as sentences. */
  get notices(): string[] {
    const { repaired, skipped, orphans, cut } = this.#progress;
    const places = (offsets: number[]): string =>
      `The recording is damaged in ${plural(offsets.length, 'place')}, from byte ${formatCount(offsets[0]!)}`;
    return [
      repaired.length > 0 && `${places(repaired)}. It was repaired while reading, and nothing is lost.`,
      skipped.length > 0 && `${places(skipped)}. What was stored there is skipped.`,
      orphans > 0 &&
        `${plural(orphans, 'later request')} built on the damaged bytes, so only their counters are shown.`,
      cut && 'The recording is cut off: its last record is incomplete and was skipped.',
    ].filter((notice) => notice !== false);
  }

  /** Hands over what is new since the last call, and lets the event loop run between batches. Calls must not overlap. */
  async read(onExchange: (exchange: Exchange) => void, options: ReadOptions = {}): Promise<void> {
    const frames = openRecording(this.file);
    try {
      this.#recognise(frames, options);
      const progress = this.#progress;
      let batchEnd = performance.now() + BATCH_MS;
      while (progress.position < frames.size) {
        options.signal?.throwIfAborted();
        const { position } = progress;
        const found = frames.frameAt(position);
        if (found === 'cut') break;
        const end = found === 'damaged' ? frames.nextHead(position) : position + found.bytes.length;
        const frame = found === 'damaged' ? this.#repair(frames, position, end) : found;
        const exchange = frame && this.#decode(frame, position);
        progress.position = end;
        if (exchange) onExchange(exchange);
        if (performance.now() < batchEnd) continue;
        options.onProgress?.(end, frames.size);
        await setImmediate();
        batchEnd = performance.now() + BATCH_MS;
      }
      progress.cut = progress.position < frames.size;
      options.onProgress?.(frames.size, frames.size);
    } finally {
      frames.close();
    }
  }

  /** Starts again if this is no longer the file that was being read. */
  #recognise(frames: FrameFile, options: ReadOptions): void {
    const identity = frames.bytesAt(0, IDENTITY_BYTES);
    const { position } = this.#progress;
    if (position > MAGIC.length && (frames.size < position || !identity.equals(this.#progress.identity))) {
      this.#progress = new Progress();
      options.onRestart?.();
    }
    this.#progress.identity = identity;
    if (this.#progress.position === MAGIC.length && frames.size > MAGIC.length && identity.indexOf(MAGIC) !== 0) {
      this.#progress.repaired.push(0);
    }
  }

  #repair(frames: FrameFile, start: number, end: number): Frame | null {
    const frame = frames.rebuild(start, end);
    (frame ? this.#progress.repaired : this.#progress.skipped).push(start);
    return frame;
  }

  #decode({ kind, payload }: Frame, position: number): Exchange | null {
    const progress = this.#progress;
    try {
      if (kind === Kind.header) progress.header = decodeHeader(payload, this.file);
      if (kind !== Kind.exchange) return null;
      const { exchange, orphaned } = decodeExchange(payload, this.file, progress.requests);
      if (exchange.request) progress.requests.set(exchange.entry, exchange.request);
      if (orphaned) progress.orphans++;
      return exchange;
    } catch (error) {
      if (error instanceof InputError) throw error;
      progress.skipped.push(position);
      return null;
    }
  }
}
