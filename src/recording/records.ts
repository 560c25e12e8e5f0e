import { inflateRawSync } from 'node:zlib';
import * as v from 'valibot';
import { Body, type Piece } from '../core/bytes/body.js';
import type { Exchange } from '../core/exchange.js';
import { InputError } from '../core/input-error.js';
import { MAX_BODY_BYTES } from '../core/limits.js';
import { VERSION, type RecordingHeader, type StoredExchange } from './format.js';

const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const text = v.optional(v.string());
const flag = v.optional(v.boolean());
const figure = v.nullable(v.number());
const headers = v.record(v.string(), v.string());

const Versioned = v.object({ version: count });
const Header = v.object({
  createdAt: v.number(),
  title: text,
  workspace: text,
  sessionId: text,
  client: text,
  simulated: flag,
});

const Logged = v.looseObject({
  dialect: v.picklist(['anthropic', 'openai-chat', 'openai-responses', 'gemini', 'converse']),
  model: v.string(),
  usage: v.nullable(
    v.object({
      prompt: v.number(),
      read: v.number(),
      write: figure,
      output: v.number(),
      writes: v.optional(v.array(v.object({ ttlMs: figure, tokens: v.number() }))),
    }),
  ),
  replyId: text,
  sessionId: text,
  threadId: text,
  threadName: text,
  toolCalls: v.optional(v.array(v.object({ name: v.string(), detail: v.nullable(v.string()) }))),
});

const Stored = v.looseObject({
  entry: count,
  method: v.string(),
  url: v.string(),
  requestHeaders: headers,
  request: v.nullable(
    v.object({ base: v.nullable(count), pieces: v.array(v.union([count, v.tuple([count, count])])) }),
  ),
  status: figure,
  responseHeaders: headers,
  startedAt: figure,
  firstByteAt: figure,
  endedAt: figure,
  cutOff: v.optional(v.picklist(['client', 'upstream'])),
  problem: text,
  account: text,
  callSite: v.optional(v.object({ file: v.string(), line: v.number(), column: v.number() })),
  logged: v.optional(Logged),
});

/** Throws an InputError for a newer version, and another error for a record that makes no sense. */
export function decodeHeader(payload: Buffer, file: string): RecordingHeader {
  const json: unknown = JSON.parse(payload.toString());
  const { version } = v.parse(Versioned, json);
  if (version > VERSION) {
    throw new InputError(
      `${file} is a version ${version} recording, and this Warmtrace reads up to version ${VERSION}. Update Warmtrace.`,
    );
  }
  return v.parse(Header, json);
}

/** `requests` holds the earlier bodies by entry. Where the base is not among them, the request comes back null. */
export function decodeExchange(
  payload: Buffer,
  file: string,
  requests: ReadonlyMap<number, Body>,
): { exchange: Exchange; orphaned: boolean } {
  // A request, its reply, and what is said about them.
  const record = inflateRawSync(payload, { maxOutputLength: 2.5 * MAX_BODY_BYTES });
  let position = 4 + record.readUInt32LE();
  const stored: StoredExchange = v.parse(Stored, JSON.parse(record.toString('utf8', 4, position)));
  const baseEntry = stored.request?.base ?? null;
  const base = baseEntry === null ? null : requests.get(baseEntry);
  const newBytes =
    stored.request?.pieces.reduce<number>((sum, one) => sum + (typeof one === 'number' ? one : 0), 0) ?? 0;
  // A copy outside Node's pool, so that a body keeps neither its record nor a slab of other buffers alive.
  const own = Buffer.from(new Uint8Array(record.subarray(position, (position += newBytes))).buffer);
  let used = 0;
  const pieces = stored.request?.pieces.map((piece): Piece => {
    if (typeof piece === 'number') return own.subarray(used, (used += piece));
    const [from, length] = piece;
    if (base !== undefined && from + length > (base?.length ?? 0)) throw new RangeError('A copy leaves its base.');
    return { from, length };
  });
  const request = pieces && base !== undefined ? Body.derive(base, pieces) : null;
  if (position > record.length || (request?.length ?? 0) > MAX_BODY_BYTES) throw new RangeError('A body is too long.');
  return {
    exchange: Object.assign(stored as Omit<StoredExchange, 'request'>, {
      file,
      request,
      response: record.subarray(position),
      startedAt: stored.startedAt ?? NaN,
    }),
    orphaned: base === undefined,
  };
}
