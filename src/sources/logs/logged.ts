import type { Body } from '../../core/bytes/body.js';
import { toolCallOf } from '../../core/dialects/shared.js';
import type { Logged, ToolCall } from '../../core/exchange.js';
import { shorten } from '../../core/format.js';
import { knownTime, list, text } from '../fields.js';
import type { Found } from '../format.js';

const NO_HEADERS = Object.freeze({});
const NO_BYTES = Buffer.alloc(0);
const TITLE_LENGTH = 80;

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

export function toolCall(name: unknown, input: unknown): ToolCall {
  return toolCallOf(text(name) ?? 'tool', input);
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
  return typed && shorten(typed.slice(0, 4 * TITLE_LENGTH).replace(/\s+/g, ' '), TITLE_LENGTH);
}
