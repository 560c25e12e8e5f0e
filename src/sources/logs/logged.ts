import type { Body } from '../../core/bytes/body.js';
import type { Logged, ToolCall, Write } from '../../core/exchange.js';
import { shorten } from '../../core/format.js';
import { fields, knownTime, list, parsed, text } from '../fields.js';
import type { Found } from '../format.js';

const NO_HEADERS = Object.freeze({});
const NO_BYTES = Buffer.alloc(0);
const TITLE_LENGTH = 80;
const DETAIL_LENGTH = 60;
const DETAIL_KEYS = ['command', 'cmd', 'file_path', 'path', 'pattern', 'query', 'url', 'description'];

export interface Timed {
  startedAt: number;
  firstByteAt?: number;
  endedAt: number;
  request?: Body | null;
}

/** The start is an estimate, so it is never put after the reply. */
export function loggedExchange(
  { startedAt, firstByteAt = NaN, endedAt, request = null }: Timed,
  logged: Logged,
): Found {
  return {
    method: 'POST',
    url: '',
    requestHeaders: NO_HEADERS,
    request,
    rebuilt: request !== null,
    status: 200,
    responseHeaders: NO_HEADERS,
    response: NO_BYTES,
    startedAt: Number.isNaN(startedAt) || startedAt > endedAt ? endedAt : startedAt,
    firstByteAt: knownTime(firstByteAt),
    endedAt: knownTime(endedAt),
    logged,
  };
}

function oneLine(words: string, length: number): string {
  return shorten(
    words
      .slice(0, 4 * length)
      .replace(/\s+/g, ' ')
      .trim(),
    length,
  );
}

export function toolCall(name: unknown, input: unknown): ToolCall {
  const values = fields(parsed(input) ?? input);
  const hint = DETAIL_KEYS.map((key) => values[key]).find(Boolean) ?? (text(input)?.startsWith('{') ? null : input);
  // A shell call is a list that ends in its script.
  const detail = text(Array.isArray(hint) ? hint.at(-1) : hint);
  return { name: text(name) ?? 'tool', detail: detail ? oneLine(detail, DETAIL_LENGTH) : null };
}

/** The first text that the user typed. Clients put their own context in front of it, in tags or under a heading. */
export function titleOf(content: unknown): string | undefined {
  const texts = Array.isArray(content) ? list(content).map((part) => part.text) : [content];
  const typed = texts
    .map((words) =>
      text(words)
        ?.replace(/^# Context from my IDE[^]*?## My request[^\n]*/, '')
        .trim(),
    )
    .find((words) => words && !/^(<[\w -]+>|# AGENTS\.md|Caveat: )/.test(words));
  return typed && oneLine(typed, TITLE_LENGTH);
}

/** Anthropic's two lifetimes. */
export function writesOf(fiveMinutes: number, oneHour: number): Write[] {
  const writes = [
    { ttlMs: 3_600_000, tokens: oneHour },
    { ttlMs: 300_000, tokens: fiveMinutes },
  ];
  return writes.filter(({ tokens }) => tokens > 0);
}
