import { MAX_JSON_DEPTH } from '../../core/limits.js';
import type { Exchange } from '../../core/exchange.js';
import { plural } from '../../core/format.js';
import type { Found, Output, RowReader, Sentence, Summary } from '../format.js';
import { MAX_ROW_BYTES } from '../limits.js';
import { cutterFor, LineCutter, type Cutter } from './cutters.js';
import { readInto, readRange, statsOf } from './disk.js';
import type { Probe } from './probe.js';
import { Row, type RowOwner } from './row.js';

/** How long a followed file may be quiet before an unfinished reply is shown as it stands. */
export const PATIENCE_MS = 30_000;
const SEAM_BYTES = 256;
const ROW_LIMIT = `${MAX_ROW_BYTES / 2 ** 20} MiB`;
const damaged = (count: number): string => `Skipped ${plural(count, 'line or entry', 'lines or entries')} of bad JSON.`;
const tooLong = (count: number): string => `Skipped ${plural(count, 'line')} longer than ${ROW_LIMIT}.`;
const tooBig = (): string => `Stopped at an entry larger than ${ROW_LIMIT}.`;
const tooDeep = (count: number): string => `Skipped ${plural(count, 'request')} nested over ${MAX_JSON_DEPTH} deep.`;
const repeated = (count: number): string => `Left out ${plural(count, 'request')} that another log holds too.`;
const files = (count: number): string => (count === 1 ? 'A file is' : `${count} files are`);
const gone = (count: number): string => `${files(count)} gone, or can no longer be read.`;
const cutOff = (count: number): string =>
  `${files(count)} cut off, or still being written. The unfinished end was left out.`;

/** One sentence for each kind of problem, however many files have it. */
export function noticesOf(rowFiles: readonly RowFile[]): string[] {
  const counts = new Map<Sentence, number>();
  for (const [sentence, count] of rowFiles.flatMap((file) => file.problems)) {
    counts.set(sentence, (counts.get(sentence) ?? 0) + count);
  }
  return [...counts].map(([sentence, count]) => sentence(count));
}

/** All files are read through one buffer, which stays in the processor's cache. */
const scratch = { buffer: Buffer.allocUnsafeSlow(2 ** 20), owner: null as RowFile | null };

/** Reads one growing file in steps of bounded time and memory. */
export class RowFile implements Output, RowOwner {
  readonly path: string;
  readonly summary: Summary;
  /** Bytes dealt with, and bytes there were at the last look. */
  position = 0;
  size = 0;
  /** An unfinished reply is held back. */
  holding = false;
  #patient = false;
  readonly #reader: RowReader;
  readonly #problems = new Map<Sentence, number>();
  readonly #ready: Exchange[] = [];
  readonly #work: (() => void)[] = [];
  #cutter: Cutter | undefined;
  #state: 'reading' | 'settling' | 'idle' = 'idle';
  #gone = false;
  #modifiedAt = 0;
  #entries = 0;
  #buffer = scratch.buffer;
  #chunk: Buffer = scratch.buffer;
  #chunkOffset = 0;
  #inLongLine = false;
  /** The bytes in front of `position`. If they change, the file was rewritten. */
  #seam: Buffer = Buffer.alloc(0);

  /** `claims` is false for a logged reply that is counted elsewhere. */
  constructor(
    private readonly probe: Probe,
    private readonly claims: (replyId: string) => boolean,
  ) {
    this.path = probe.path;
    this.summary = { ...probe.summary };
    this.#reader = probe.format.reader(this);
  }

  get problems(): [Sentence, number][] {
    const problems = [...this.#problems];
    if (this.#gone) problems.push([gone, 1]);
    else if (this.#state === 'idle' && (this.position < this.size || this.#cutter?.open)) problems.push([cutOff, 1]);
    return problems;
  }

  /** Looks for new bytes. False where those already read have changed. A followed file will be looked at again. */
  refresh(followed: boolean): boolean {
    const stats = statsOf(this.path);
    this.#gone = !stats;
    if (!stats) return true;
    const seam = this.#seam;
    if (seam.length > 0 && !readRange(this.path, this.position - seam.length, seam.length).equals(seam)) return false;
    // A file of one request is edited in place, which may leave both its length and its end as they were.
    if (this.probe.single && seam.length > 0 && stats.size === this.size && stats.mtimeMs !== this.#modifiedAt)
      return false;
    this.#modifiedAt = stats.mtimeMs;
    this.#patient = followed && Date.now() - stats.mtimeMs < PATIENCE_MS;
    if (stats.size !== this.size) this.#state = 'reading';
    else if (this.holding && this.#state === 'idle') this.#state = 'settling';
    this.size = stats.size;
    return true;
  }

  /** The oldest exchange that is ready and not yet taken. */
  get next(): Exchange | undefined {
    return this.#ready[0];
  }

  take(): Exchange {
    return this.#ready.shift()!;
  }

  /** Does a little work towards the next exchange. False where there is none to do. */
  step(): boolean {
    const work = this.#work.shift();
    if (work) this.#guarded(work);
    else if (this.#state === 'reading') this.#readChunk();
    else if (this.#state === 'settling') {
      this.#state = 'idle';
      this.holding = this.#patient && this.#reader.unfinished === true;
      if (!this.holding) this.#guarded(() => this.#reader.settle?.());
      this.#chunk = this.#buffer = scratch.buffer;
      scratch.owner = null;
    } else return false;
    return true;
  }

  emit(exchange: Found, problem?: Sentence): void {
    exchange.entry ??= this.#entries++;
    exchange.file = this.path;
    const replyId = exchange.logged?.replyId;
    if (replyId && !this.claims(replyId)) return this.report(repeated);
    if (problem) this.report(problem);
    this.#ready.push(exchange as Exchange);
  }

  later(work: () => void): void {
    this.#work.push(work);
  }

  report(sentence: Sentence): void {
    this.#problems.set(sentence, (this.#problems.get(sentence) ?? 0) + 1);
  }

  damaged(): void {
    this.report(damaged);
  }

  bytesAt(offset: number, length: number): Buffer {
    const start = this.#inChunk(offset, length);
    return start < 0 ? readRange(this.path, offset, length) : this.#chunk.subarray(start, start + length);
  }

  latin1At(offset: number, length: number): string {
    const start = this.#inChunk(offset, length);
    if (start < 0) return readRange(this.path, offset, length).toString('latin1');
    return this.#chunk.toString('latin1', start, start + length);
  }

  byteAt(offset: number): number | undefined {
    const at = this.#inChunk(offset, 1);
    return at < 0 ? readRange(this.path, offset, 1)[0] : this.#chunk[at];
  }

  #inChunk(offset: number, length: number): number {
    const start = offset - this.#chunkOffset;
    return scratch.owner === this && start + length <= this.#chunk.length ? start : -1;
  }

  #readChunk(): void {
    const offset = this.position;
    const wanted = this.#buffer.subarray(0, this.size - offset);
    const chunk = readInto(wanted, this.path, offset);
    const last = chunk.length < wanted.length || offset + chunk.length === this.size;
    [scratch.owner, this.#chunk, this.#chunkOffset] = [this, chunk, offset];
    const used = this.#inLongLine ? this.#skipLine(chunk) : this.#cut(chunk, last);
    this.position += used;
    if (used > 0) this.#seam = Buffer.from(chunk.subarray(Math.max(0, used - SEAM_BYTES), used));
  }

  #cut(chunk: Buffer, last: boolean): number {
    const cutter = (this.#cutter ??= cutterFor(chunk, this.probe.format.rowsAt));
    const used = cutter.cut(chunk, last, (start, end, member) => {
      this.#guarded(() => this.#reader.add(new Row(this, this.#chunkOffset + start, end - start, member)));
    });
    if (last) this.#state = 'settling';
    // The unfinished row is scanned again with the next chunk, so chunks are kept several rows long.
    else if (chunk.length - used > chunk.length / 4 && chunk.length < MAX_ROW_BYTES) {
      this.#buffer = Buffer.allocUnsafeSlow(Math.min(2 * chunk.length, MAX_ROW_BYTES));
    } else if (used === 0) {
      this.#inLongLine = cutter instanceof LineCutter;
      this.report(this.#inLongLine ? tooLong : tooBig);
      if (!this.#inLongLine) this.#state = 'settling';
    }
    return used;
  }

  #skipLine(chunk: Buffer): number {
    const end = chunk.indexOf('\n');
    this.#inLongLine = end < 0;
    if (chunk.length === 0) this.#state = 'settling';
    return end < 0 ? chunk.length : end;
  }

  /** `JSON.parse` takes any depth, but writing the value out again overflows the stack. */
  #guarded(work: () => void): void {
    try {
      work();
    } catch (error) {
      if (!(error instanceof RangeError && error.message.includes('call stack'))) throw error;
      this.report(tooDeep);
    }
  }
}
