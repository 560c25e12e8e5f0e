import { isUtf8 } from 'node:buffer';
import { version } from '../../../package.json';
import type { Exchange, Headers } from '../../core/exchange.js';

/** HAR 1.2 up to its first entry. What HAR has no field for goes under `_warmtrace`, here and in each entry. */
export function harHead(title: string, simulated: boolean): string {
  const log = { version: '1.2', creator: { name: 'Warmtrace', version }, _warmtrace: { title, simulated } };
  return `{"log":${JSON.stringify(log).slice(0, -1)},"entries":[`;
}

function pairs(entries: Iterable<[string, string]>): { name: string; value: string }[] {
  return Array.from(entries, ([name, value]) => ({ name, value }));
}

/** A message as JSON, with its body's text added to the object that is its last member. */
function withBody(message: object, bytes: Buffer): Buffer {
  const head = `${JSON.stringify(message).slice(0, -2)},`;
  // As Latin-1, UTF-8 passes through JSON.stringify byte for byte, which spares decoding and encoding it.
  const body = isUtf8(bytes)
    ? `"text":${JSON.stringify(bytes.toString('latin1'))}`
    : `"encoding":"base64","text":"${bytes.toString('base64')}"`;
  return Buffer.concat([Buffer.from(head), Buffer.from(`${body}}}`, 'latin1')]);
}

export function harEntry(exchange: Exchange): (string | Buffer)[] {
  const { url, request, requestHeaders, response, responseHeaders, startedAt, firstByteAt, endedAt } = exchange;
  const { rebuilt, cutOff, problem, account, callSite, keepWarm, logged } = exchange;
  const untimed = Number.isNaN(startedAt);
  const time = Math.max(0, (endedAt ?? firstByteAt ?? startedAt) - startedAt || 0);
  const wait = Math.min(time, Math.max(0, (firstByteAt ?? Infinity) - startedAt || 0));
  const message = { httpVersion: 'HTTP/1.1', cookies: [], headersSize: -1 };
  const mimeType = (headers: Headers): string => headers['content-type'] ?? 'application/json';
  const sent = {
    method: exchange.method,
    url,
    ...message,
    headers: pairs(Object.entries(requestHeaders)),
    queryString: pairs(new URLSearchParams(/\?([^#]*)/.exec(url)?.[1])),
    bodySize: request?.length ?? -1,
  };
  const received = {
    status: exchange.status ?? 0,
    statusText: '',
    ...message,
    headers: pairs(Object.entries(responseHeaders)),
    redirectURL: '',
    bodySize: -1,
    content: { size: response.length, mimeType: mimeType(responseHeaders) },
  };
  const entry = {
    startedDateTime: new Date(untimed ? 0 : startedAt).toISOString(),
    time,
    cache: {},
    timings: { send: 0, wait, receive: time - wait },
    _warmtrace: {
      ...{ rebuilt, cutOff, problem, account, callSite, keepWarm, logged, firstByteAt, endedAt },
      ...(untimed && { untimed }),
      ...(!request && { noRequest: true }),
    },
  };
  return [
    `${JSON.stringify(entry).slice(0, -1)},"request":`,
    request
      ? withBody({ ...sent, postData: { mimeType: mimeType(requestHeaders) } }, request.slice())
      : JSON.stringify(sent),
    ',"response":',
    withBody(received, response),
    '}',
  ];
}
