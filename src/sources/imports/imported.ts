import { Body } from '../../core/bytes/body.js';
import type { Exchange } from '../../core/exchange.js';
import { messageOf } from '../../core/input-error.js';
import { decodeContent } from '../../recording/content-encoding.js';
import { accountOf, keepHeaders, maskBody, maskEchoes, maskUrl, type RawHeaders } from '../../recording/redact.js';
import { fields, knownTime, list, text } from '../fields.js';
import type { Found } from '../format.js';

/** An exchange as another tool saved it, credentials included. */
export interface Imported extends Partial<Pick<Exchange, 'method' | 'url' | 'rebuilt' | 'cutOff' | 'entry'>> {
  /** A list of names and values, or an object. */
  requestHeaders?: unknown;
  responseHeaders?: unknown;
  /** Bytes, text, or JSON that the tool has parsed. */
  request: unknown;
  response?: unknown;
  status?: number;
  startedAt?: number;
  firstByteAt?: number;
  endedAt?: number;
}

/** JSON, server-sent events or Bedrock's frames: tools save a body decoded, and keep the header that says otherwise. */
const ALREADY_DECODED = /^(\xef\xbb\xbf)?\s*([{[]|(event|data|id|retry)?:|\0|$)/;

function headersOf(saved: unknown): RawHeaders {
  const pairs = Array.isArray(saved)
    ? list(saved).map(({ name, value }) => [name, value])
    : Object.entries(fields(saved));
  const texts = pairs.map(([name, value]) => [text(name), text([value].flat().filter(text).join(', '))]);
  return Object.fromEntries(texts.filter(([name, value]) => name && value)) as RawHeaders;
}

function bytesOf(body: unknown): Buffer | null {
  if (body === undefined || body === null || body === '') return null;
  return Buffer.isBuffer(body) ? body : Buffer.from(typeof body === 'string' ? body : JSON.stringify(body));
}

/** Decodes the bodies and takes out every credential. */
export function imported(saved: Imported): Found {
  const url = saved.url ?? '';
  const secrets = headersOf(saved.requestHeaders);
  const requestHeaders = keepHeaders(secrets);
  const responseHeaders = keepHeaders(headersOf(saved.responseHeaders));
  let problem: string | undefined;
  const read = (side: string, body: unknown, encoding?: string): Buffer | null => {
    const bytes = bytesOf(body);
    if (!bytes) return null;
    try {
      const decoded = ALREADY_DECODED.test(bytes.toString('latin1', 0, 64));
      return maskBody(decodeContent(bytes, decoded ? undefined : encoding));
    } catch (error) {
      problem ??= `The ${side} body cannot be read: ${messageOf(error)}.`;
      return null;
    }
  };
  const request = read('request', saved.request, requestHeaders['content-encoding']);
  const response = read('reply', saved.response, responseHeaders['content-encoding']) ?? Buffer.alloc(0);
  return {
    entry: saved.entry,
    method: saved.method?.toUpperCase() ?? 'POST',
    url: maskUrl(url),
    requestHeaders,
    request: request && Body.of(request),
    rebuilt: saved.rebuilt,
    status: saved.status || null,
    responseHeaders,
    response: maskEchoes(response, secrets, url),
    startedAt: saved.startedAt ?? NaN,
    firstByteAt: knownTime(saved.firstByteAt ?? NaN),
    endedAt: knownTime(saved.endedAt ?? NaN),
    cutOff: saved.cutOff,
    account: accountOf(secrets, url),
    problem,
  };
}
