import type { IncomingMessage, ServerResponse } from 'node:http';
import { CALL_SITE_HEADER, PROCESS_HEADER } from '../hook/handover.js';
import { LOOPBACK_NAMES } from './network.js';

/** These describe one connection, or are addressed to us. Node frames each message again by itself. */
const NOT_PASSED_ON = new Set([
  ...['host', 'connection', 'keep-alive', 'proxy-connection', 'proxy-authorization', 'upgrade', 'http2-settings'],
  ...['expect', CALL_SITE_HEADER, PROCESS_HEADER],
]);

export const isPassedOn = (lowerCaseName: string): boolean => !NOT_PASSED_ON.has(lowerCaseName);

/** A message's headers for the next hop, in their own spelling and order. */
export function passedOn({ rawHeaders }: IncomingMessage, alsoDropped?: string): Record<string, string | string[]> {
  const headers = Object.create(null) as Record<string, string | string[]>;
  for (let index = 0; index < rawHeaders.length; index += 2) {
    const [name, value] = [rawHeaders[index]!, rawHeaders[index + 1]!];
    const lowered = name.toLowerCase();
    if (!isPassedOn(lowered) || lowered === alsoDropped) continue;
    headers[name] = name in headers ? [headers[name]!, value].flat() : value;
  }
  return headers;
}

export function rawHead(firstLine: string, rawHeaders: string[]): Buffer {
  const lines = rawHeaders.map((text, index) => (index % 2 === 0 ? `${text}: ` : `${text}\r\n`));
  return Buffer.from(`${firstLine}\r\n${lines.join('')}\r\n`, 'latin1');
}

/** A web page can reach loopback, by DNS rebinding or a cross-site request, but cannot forge these two headers. */
export function isForeign({ headers: { host = '', origin } }: IncomingMessage): boolean {
  const name = host.toLowerCase().replace(/:\d+$|[[\]]/g, '');
  return !LOOPBACK_NAMES.includes(name) || (origin !== undefined && origin !== `http://${host}`);
}

/** In a shape from which both Anthropic's and OpenAI's clients show the message. */
export function errorBody(message: string): Buffer {
  return Buffer.from(JSON.stringify({ type: 'error', error: { type: 'api_error', message: `Warmtrace: ${message}` } }));
}

export function refuse(response: ServerResponse, status: number, message: string): void {
  const body = errorBody(message);
  response.writeHead(status, { 'content-type': 'application/json', 'content-length': body.length }).end(body);
}
