import type { DialectId, Exchange } from '../exchange.js';
import type { JsonNode } from '../json/tree.js';
import { anthropic } from './anthropic.js';
import { converse } from './converse.js';
import type { Dialect, Reply } from './dialect.js';
import { readEvents } from './events.js';
import { gemini } from './gemini.js';
import { openaiChat } from './openai-chat.js';
import { openaiResponses } from './openai-responses.js';
import { errorIn, textOrNothing } from './shared.js';

/** The more particular shapes come first. */
export const DIALECTS: Record<DialectId, Dialect> = {
  gemini,
  converse,
  anthropic,
  'openai-responses': openaiResponses,
  'openai-chat': openaiChat,
};

export function dialectOfBody(root: JsonNode): DialectId | null {
  return (Object.keys(DIALECTS) as DialectId[]).find((id) => DIALECTS[id].recognises(root)) ?? null;
}

export function readReply(dialect: DialectId, { response, status }: Exchange): Reply {
  let reply: Reply;
  try {
    const events = readEvents(response);
    reply = DIALECTS[dialect].readReply(events);
    for (const { name, data } of events) {
      // Bedrock's errors are a bare message, known by their status or their frame's name.
      const bare = (status ?? 0) >= 400 || name?.endsWith('Exception');
      reply.error ??= errorIn(data) ?? (bare ? textOrNothing((data as { message?: unknown }).message) : undefined);
    }
  } catch {
    // A reply of the wrong shape has no counters to trust.
    reply = { toolCalls: [] };
  }
  return Object.assign(reply, { id: textOrNothing(reply.id), model: textOrNothing(reply.model) });
}
