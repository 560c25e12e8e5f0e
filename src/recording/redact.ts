import { hash, randomBytes } from 'node:crypto';
import type { Headers } from '../core/exchange.js';
import { MASK } from './mask-body.js';

export { maskBody } from './mask-body.js';

/** Headers as they crossed the wire, credentials included. Names may be in any case. */
export type RawHeaders = Readonly<Record<string, string | number | readonly string[] | undefined>>;

export const SIMULATED_HEADER = 'x-warmtrace-simulated';

/** Shared by all the threads of one agent run. */
const SESSION_HEADERS = ['x-claude-code-session-id', 'session-id', 'session_id', 'x-parent-session-id', 'x-session-id'];

const KEPT_HEADERS = new Set([
  ...SESSION_HEADERS,
  SIMULATED_HEADER,
  ...`content-type content-encoding user-agent server retry-after
    anthropic-version anthropic-beta anthropic-workspace-id anthropic-organization-id
    openai-organization openai-project openai-beta openai-model openai-processing-ms x-ms-region
    request-id x-request-id x-amzn-requestid apim-request-id x-stainless-retry-count
    x-claude-code-agent-id x-claude-code-parent-agent-id x-claude-code-request-class
    thread-id originator x-openai-subagent x-codex-parent-thread-id x-codex-turn-metadata
    x-amzn-bedrock-input-token-count x-amzn-bedrock-output-token-count
    x-amzn-bedrock-cache-read-input-token-count x-amzn-bedrock-cache-write-input-token-count`.split(/\s+/),
]);

const KEPT_PARAMETERS = new Set(['alt', 'api-version', 'beta', 'model']);
const ACCOUNT_NAMES = new Set(['authorization', 'x-api-key', 'api-key', 'x-goog-api-key', 'key', 'access_token']);
const SECRET_NAME = /key|token|secret|auth|cookie|passw|credential|sig/;
/** A shorter value could as well be a word of the reply. */
const SHORTEST_SECRET = 12;

function entriesOf(headers: RawHeaders): [string, string][] {
  return Object.entries(headers)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => [name.toLowerCase(), String(value)]);
}

/** Only the headers that the analysis reads. An allow-list, since a gateway's key can have any name. */
export function keepHeaders(headers: RawHeaders): Headers {
  return Object.fromEntries(entriesOf(headers).filter(([name]) => KEPT_HEADERS.has(name)));
}

export function sessionIdOf(headers: Headers): string | undefined {
  return SESSION_HEADERS.map((name) => headers[name]).find(Boolean);
}

export function clientOf(headers: Headers): string | undefined {
  return /^[^ /]+/.exec(headers['user-agent'] ?? '')?.[0];
}

/** Drops the user and password, and masks every query value but a few known ones, at the same length. */
export function maskUrl(url: string): string {
  return url
    .replace(/^([a-z]+:\/\/)[^/?#]*@/i, '$1')
    .replace(/[?#].*/s, (query) =>
      query.replace(/(?<=[?&#])([^&#=]*=)?([^&#]*)/g, (pair, name: string = '', value: string) =>
        KEPT_PARAMETERS.has(name.slice(0, -1)) ? pair : name + MASK.repeat(value.length),
      ),
    );
}

function namedValues(headers: RawHeaders, url: string): [string, string][] {
  return [...entriesOf(headers), ...new URLSearchParams(/\?([^#]*)/.exec(url)?.[1])];
}

const withoutScheme = (value: string): string => value.replace(/^(bearer|basic) +/i, '');

const processSalt = randomBytes(32).toString('hex');

/** Tells two credentials apart and gives neither away. Without a salt it holds only within this process. */
export function accountOf(headers: RawHeaders, url: string, salt = processSalt): string | undefined {
  const credentials = namedValues(headers, url)
    .filter(([name]) => ACCOUNT_NAMES.has(name))
    // An AWS signature is new for each request; its key id is not.
    .map(([, value]) => /Credential=([^/]+)/.exec(value)?.[1] ?? withoutScheme(value));
  if (credentials.length === 0) return undefined;
  return hash('sha256', [salt, ...credentials.sort()].join('\n')).slice(0, 12);
}

/** Masks the request's credentials where its reply quotes them, as an error about a wrong key may. */
export function maskEchoes(reply: Buffer, requestHeaders: RawHeaders, url: string): Buffer {
  let masked = reply;
  for (const [name, value] of namedValues(requestHeaders, url)) {
    const secret = Buffer.from(SECRET_NAME.test(name) ? withoutScheme(value) : '');
    if (secret.length < SHORTEST_SECRET) continue;
    for (let at = reply.indexOf(secret); at >= 0; at = reply.indexOf(secret, at + secret.length)) {
      if (masked === reply) masked = Buffer.from(reply);
      masked.fill(MASK, at, at + secret.length);
    }
  }
  return masked;
}
