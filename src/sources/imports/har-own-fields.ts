import * as v from 'valibot';
import type { Fields } from '../fields.js';
import type { Found } from '../format.js';

/** A field that is not what it should be is left out. */
const lenient = <Schema extends v.GenericSchema>(
  schema: Schema,
): v.GenericSchema<unknown, v.InferOutput<Schema> | undefined> => v.fallback(v.optional(schema), undefined);

const amount = v.pipe(v.number(), v.finite(), v.minValue(0));
const words = lenient(v.string());
const flag = lenient(v.boolean());

const usage = v.object({
  prompt: amount,
  read: amount,
  write: v.nullable(amount),
  output: amount,
  writes: v.optional(v.array(v.object({ ttlMs: v.nullable(amount), tokens: amount }))),
});

const logged = v.object({
  dialect: v.picklist(['anthropic', 'openai-chat', 'openai-responses', 'gemini', 'converse']),
  model: v.string(),
  usage: v.nullable(usage),
  replyId: words,
  sessionId: words,
  threadId: words,
  threadName: words,
  compacted: flag,
  sideCall: flag,
  toolCalls: lenient(v.array(v.object({ name: v.string(), detail: v.nullable(v.string()) }))),
});

const ownFields = v.object({
  entry: lenient(amount),
  rebuilt: flag,
  keepWarm: flag,
  problem: words,
  account: words,
  cutOff: lenient(v.picklist(['client', 'upstream'])),
  callSite: lenient(v.object({ file: v.string(), line: amount, column: amount })),
  logged: lenient(logged),
  firstByteAt: lenient(v.nullable(amount)),
  endedAt: lenient(v.nullable(amount)),
});

/** Restores what `warmtrace export` keeps in an entry's `_warmtrace`, because HAR has no place for it. */
export function withOwnFields(exchange: Found, saved: Fields): Found {
  const own = Object.entries(v.parse(ownFields, saved)).filter(([, value]) => value !== undefined);
  return {
    ...exchange,
    ...Object.fromEntries(own),
    request: saved.noRequest === true ? null : exchange.request,
    startedAt: saved.untimed === true ? NaN : exchange.startedAt,
  };
}
