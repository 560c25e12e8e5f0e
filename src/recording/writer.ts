import { randomBytes } from 'node:crypto';
import { closeSync, constants as fs, existsSync, mkdirSync, openSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { constants as zlib, deflateRawSync } from 'node:zlib';
import type { Piece } from '../core/bytes/body.js';
import { DeltaEncoder, type Delta } from '../core/bytes/delta.js';
import type { Exchange } from '../core/exchange.js';
import { PRIVATE_FILE, PRIVATE_FOLDER, RECORDING_EXTENSION } from './folder.js';
import { encodeFrame, GROUP_FRAMES, Kind, MAGIC, VERSION, withLength, xor } from './format.js';
import type { RecordingHeader, StoredExchange } from './format.js';
import { maskBody, mayHoldCredential, SUSPECT_REACH } from './mask-body.js';
import { clientOf, keepHeaders, maskUrl, sessionIdOf, SIMULATED_HEADER } from './redact.js';

/** Bodies are without content encoding. The writer keeps `request`, which must not change afterwards. */
export interface NewExchange extends Omit<Exchange, 'file' | 'entry' | 'request'> {
  request: Buffer | null;
}

export interface Appended {
  entry: number;
  /** The entry whose thread this one moves on, as far as bytes can tell. */
  continues: number | null;
  /** That entry's request, which the writer no longer needs. */
  released: Buffer | null;
}

/** Past this many new bytes, a quicker compression keeps the pause short. */
const LARGE_RECORD = 2 ** 21;

/** A new file name in `dir` that sorts by time. */
export function newRecordingPath(dir: string): string {
  const time = new Date().toISOString().slice(0, 23).replace(/[:.]/g, '-');
  return join(dir, `${time}-${randomBytes(3).toString('hex')}${RECORDING_EXTENSION}`);
}

/** Copied ranges were searched when they were new, so only new bytes and the seams between pieces are left. */
function addsSuspect(bytes: Buffer, pieces: Piece[]): boolean {
  let end = 0;
  return pieces.some((piece) => {
    end += piece.length;
    const start = 'from' in piece ? end : end - piece.length;
    return mayHoldCredential(bytes.subarray(Math.max(0, start - SUSPECT_REACH), end + SUSPECT_REACH));
  });
}

/**
 * Appends exchanges to one file, synchronously, so that what has been appended outlives a killed process. The file is
 * created at the first exchange, and is open only during a write.
 */
export class RecordingWriter {
  readonly #header: Partial<RecordingHeader>;
  #encoder = new DeltaEncoder<number>();
  #sawSuspect = false;
  #size = 0;
  #entries = 0;
  #group: Buffer[] = [];

  /** The header's session id, client and `simulated` default to what the first exchange says. */
  constructor(
    readonly file: string,
    header: Partial<RecordingHeader> = {},
  ) {
    this.#header = header;
  }

  /** Bytes of recent requests held in memory. */
  get heldBytes(): number {
    return this.#encoder.heldBytes;
  }

  /** Frees that memory. The next request is then stored whole. */
  forget(): void {
    this.#encoder = new DeltaEncoder();
  }

  /** Whether this is the next turn of a thread in this file, or a retry. */
  isContinuedBy(request: Buffer): boolean {
    return this.#encoder.plan(request).continues;
  }

  /** Masks credentials and writes. After a throw the file is as it was, and can be appended to. */
  append(exchange: NewExchange): Appended {
    if (this.#size > 0 && !existsSync(this.file)) this.#startOver();
    if (this.#size === 0) this.#writeHeader(exchange);
    if (this.#group.length >= GROUP_FRAMES) this.#writeParity();
    const { request, response, ...fields } = exchange;
    const delta = request && this.#maskedDelta(request);
    const stored: StoredExchange & { file?: undefined } = {
      ...fields,
      file: undefined,
      entry: this.#entries,
      url: maskUrl(exchange.url),
      requestHeaders: keepHeaders(exchange.requestHeaders),
      responseHeaders: keepHeaders(exchange.responseHeaders),
      request: delta && {
        base: delta.base,
        pieces: delta.pieces.map((piece) => ('from' in piece ? [piece.from, piece.length] : piece.length)),
      },
    };
    const json = Buffer.from(JSON.stringify(stored));
    const newBytes = delta?.pieces.filter((piece) => Buffer.isBuffer(piece)) ?? [];
    const record = withLength(json.length, json, Buffer.concat(newBytes), maskBody(response));
    const strategy = record.length > LARGE_RECORD ? zlib.Z_HUFFMAN_ONLY : zlib.Z_DEFAULT_STRATEGY;
    this.#writeFrame(encodeFrame(Kind.exchange, deflateRawSync(record, { level: 2, strategy })));
    // A pre-warm is a side branch: the thread goes on from the turn before it.
    const released = delta && !exchange.keepWarm ? delta.remember(this.#entries) : null;
    return { entry: this.#entries++, continues: released && delta!.base, released };
  }

  /** Protects the newest exchanges against damage. Appending may go on afterwards. */
  close(): void {
    if (this.#group.length > 0 && existsSync(this.file)) this.#writeParity();
  }

  #maskedDelta(request: Buffer): Delta<number> {
    if (!this.#sawSuspect) {
      const delta = this.#encoder.plan(request);
      if (!addsSuspect(request, delta.pieces)) return delta;
      this.#sawSuspect = true;
    }
    return this.#encoder.plan(maskBody(request));
  }

  /** The user deleted the session while its agent was running. */
  #startOver(): void {
    this.forget();
    [this.#size, this.#entries, this.#group] = [0, 0, []];
  }

  #writeHeader(first: NewExchange): void {
    const header = {
      version: VERSION,
      ...this.#header,
      createdAt: this.#header.createdAt ?? Date.now(),
      sessionId: this.#header.sessionId ?? sessionIdOf(first.requestHeaders),
      client: this.#header.client ?? clientOf(first.requestHeaders),
      simulated: this.#header.simulated ?? SIMULATED_HEADER in first.responseHeaders,
    };
    const frame = encodeFrame(Kind.header, Buffer.from(JSON.stringify(header)));
    mkdirSync(dirname(this.file), PRIVATE_FOLDER);
    writeFileSync(this.file, Buffer.concat([MAGIC, frame]), { mode: PRIVATE_FILE });
    [this.#size, this.#group] = [MAGIC.length + frame.length, [frame]];
  }

  #writeParity(): void {
    const span = this.#group.reduce((sum, frame) => sum + frame.length, 0);
    // Reversed, or a reader that looks for its place after damage could take the parity's inside for a frame.
    const parity = xor(this.#group).reverse();
    this.#writeFrame(encodeFrame(Kind.parity, withLength(span, parity)));
    this.#group = [];
  }

  #writeFrame(frame: Buffer): void {
    const descriptor = openSync(this.file, fs.O_WRONLY | fs.O_APPEND);
    try {
      writeFileSync(descriptor, frame);
    } catch (error) {
      // A full disk takes part of a frame.
      truncateSync(this.file, this.#size);
      throw error;
    } finally {
      closeSync(descriptor);
    }
    this.#size += frame.length;
    this.#group.push(frame);
  }
}
