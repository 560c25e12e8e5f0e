import { crc32 } from 'node:zlib';
import type { Exchange } from '../core/exchange.js';

/** The layout is described in docs/format.md. */
export const MAGIC = Buffer.from('WARMTRACE\n');
export const VERSION = 1;

export const MARKER = Buffer.from([0xf7, 0x57, 0x54, 0xfa]);
export const FRAME_HEAD_BYTES = 17;
export const Kind = { header: 0x48, exchange: 0x58, parity: 0x50 } as const;
/** A parity frame follows this many others, and can rebuild any one of them. */
export const GROUP_FRAMES = 16;

export interface RecordingHeader {
  /** Milliseconds since 1970. */
  createdAt: number;
  title?: string;
  /** The folder that the agent was captured for. */
  workspace?: string;
  /** The client's own id, which also names its log. */
  sessionId?: string;
  /** The program's name in its user agent, which pairs the recording with a log where there is no session id. */
  client?: string;
  simulated?: boolean;
}

/** The JSON at the front of an exchange frame. */
export interface StoredExchange extends Omit<Exchange, 'file' | 'request' | 'response' | 'startedAt'> {
  startedAt: number | null;
  /** A piece is a count of new bytes, or an offset and a length in the request of entry `base`. */
  request: { base: number | null; pieces: (number | [number, number])[] } | null;
}

export interface Frame {
  kind: number;
  /** Head and payload. */
  bytes: Buffer;
  payload: Buffer;
}

export function encodeFrame(kind: number, payload: Buffer): Buffer {
  const head = Buffer.alloc(FRAME_HEAD_BYTES);
  MARKER.copy(head);
  head[4] = kind;
  head.writeUInt32LE(payload.length, 5);
  head.writeUInt32LE(crc32(payload), 9);
  head.writeUInt32LE(crc32(head.subarray(0, 13)), 13);
  return Buffer.concat([head, payload]);
}

/** Size of the frame that starts with this head. The head has its own checksum, which tells damage from a cut. */
export function frameLength(head: Buffer): number | null {
  const sound = head.length >= FRAME_HEAD_BYTES && crc32(head.subarray(0, 13)) === head.readUInt32LE(13);
  return sound && MARKER.equals(head.subarray(0, 4)) ? FRAME_HEAD_BYTES + head.readUInt32LE(5) : null;
}

/** The frame at the start of `bytes`, if it is whole and sound. */
export function decodeFrame(bytes: Buffer): Frame | null {
  const length = frameLength(bytes);
  if (length === null || length > bytes.length) return null;
  const payload = bytes.subarray(FRAME_HEAD_BYTES, length);
  return crc32(payload) === bytes.readUInt32LE(9)
    ? { kind: bytes[4]!, bytes: bytes.subarray(0, length), payload }
    : null;
}

/** Exclusive or of buffers, the shorter ones padded with zeros. */
export function xor(buffers: Buffer[]): Buffer {
  const [longest, ...others] = buffers.toSorted((a, b) => b.length - a.length);
  const result = Buffer.from(longest!);
  for (const other of others) for (let index = 0; index < other.length; index++) result[index]! ^= other[index]!;
  return result;
}

export function withLength(length: number, ...parts: Buffer[]): Buffer {
  const prefix = Buffer.allocUnsafe(4);
  prefix.writeUInt32LE(length);
  return Buffer.concat([prefix, ...parts]);
}

/** Whether a file that starts with these bytes (16 will do) is a recording, even with one of them damaged. */
export function isRecording(start: Buffer): boolean {
  return (
    MAGIC.equals(start.subarray(0, MAGIC.length)) ||
    MARKER.equals(start.subarray(MAGIC.length, MAGIC.length + MARKER.length))
  );
}
