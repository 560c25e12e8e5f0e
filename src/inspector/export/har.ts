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

function content(bytes: Buffer, headers: Headers): object {
  const mimeType = headers['content-type'] ?? 'application/json';
  return isUtf8(bytes)
    ? { mimeType, text: bytes.toString() }
    : { mimeType, text: bytes.toString('base64'), encoding: 'base64' };
}

export function harEntry(exchange: Exchange): string {
  const { url, request, requestHeaders, response, responseHeaders, startedAt, firstByteAt, endedAt } = exchange;
  const { rebuilt, cutOff, problem, account, callSite, keepWarm, logged } = exchange;
  const untimed = Number.isNaN(startedAt);
  const time = Math.max(0, (endedAt ?? firstByteAt ?? startedAt) - startedAt || 0);
  const wait = Math.min(time, Math.max(0, (firstByteAt ?? Infinity) - startedAt || 0));
  const message = { httpVersion: 'HTTP/1.1', cookies: [], headersSize: -1 };
  return JSON.stringify({
    startedDateTime: new Date(untimed ? 0 : startedAt).toISOString(),
    time,
    request: {
      method: exchange.method,
      url,
      ...message,
      headers: pairs(Object.entries(requestHeaders)),
      queryString: pairs(new URLSearchParams(/\?([^#]*)/.exec(url)?.[1])),
      bodySize: request?.length ?? -1,
      postData: request ? content(request.slice(), requestHeaders) : undefined,
    },
    response: {
      status: exchange.status ?? 0,
      statusText: '',
      ...message,
      headers: pairs(Object.entries(responseHeaders)),
      redirectURL: '',
      bodySize: -1,
      content: { size: response.length, ...content(response, responseHeaders) },
    },
    cache: {},
    timings: { send: 0, wait, receive: time - wait },
    _warmtrace: {
      ...{ rebuilt, cutOff, problem, account, callSite, keepWarm, logged, firstByteAt, endedAt },
      ...(untimed && { untimed }),
      ...(!request && { noRequest: true }),
    },
  });
}
