import { createHash } from 'node:crypto';
import { version } from '../../../package.json';
import { InputError } from '../../core/input-error.js';
import type { ProviderId } from '../../core/settings.js';
import type { Turn } from '../../core/turn.js';

/* Names follow docs/gen-ai/client-inference.md in open-telemetry/semantic-conventions-genai. */

const PROVIDER_NAMES: Partial<Record<ProviderId, string>> = {
  bedrock: 'aws.bedrock',
  vertex: 'gcp.vertex_ai',
  azure: 'azure.ai.openai',
  gemini: 'gcp.gemini',
};
const SPAN_KIND = { internal: 1, client: 3 };
const STATUS_ERROR = 2;

type Value = { stringValue: string } | { intValue: string } | { doubleValue: number } | { boolValue: boolean } | null;

const text = (value: string | null | undefined): Value => (value ? { stringValue: value } : null);
const integer = (value: number | null | undefined): Value => (value == null ? null : { intValue: value.toFixed(0) });
const double = (value: number | null): Value => (value === null ? null : { doubleValue: value });
const flag = (value: boolean): Value => (value ? { boolValue: true } : null);
const nanoseconds = (ms: number): string => `${Math.round(ms * 1000)}000`;
const endOf = (turn: Turn): number => Math.max(turn.startedAt, turn.endedAt ?? turn.firstByteAt ?? 0);

function attributes(values: Record<string, Value>): object[] {
  return Object.entries(values).flatMap(([key, value]) => (value ? { key, value } : []));
}

/** Ids come from the session, so a backend can tell a second export of it from a new session. */
function idOf(seed: string, hexDigits: number): string {
  return createHash('sha256').update(seed).digest('hex').slice(0, hexDigits);
}

function describe(turn: Turn): Record<string, Value> {
  const { usage, change } = turn;
  const url = URL.canParse(turn.url) ? new URL(turn.url) : null;
  return {
    'gen_ai.provider.name': text(PROVIDER_NAMES[turn.provider] ?? turn.provider),
    'gen_ai.request.model': text(turn.model),
    'gen_ai.response.id': text(turn.replyId),
    'gen_ai.response.time_to_first_chunk': double(turn.firstByteAt && (turn.firstByteAt - turn.startedAt) / 1000),
    'gen_ai.usage.input_tokens': integer(usage?.prompt),
    'gen_ai.usage.output_tokens': integer(usage?.output),
    'gen_ai.usage.cache_read.input_tokens': integer(usage?.read),
    'gen_ai.usage.cache_write.input_tokens': integer(usage?.write),
    // The name in semantic conventions 1.41, which many backends still read.
    'gen_ai.usage.cache_creation.input_tokens': integer(usage?.write),
    'server.address': text(url?.hostname),
    'server.port': integer(url && Number(url.port || (/^(https|wss):/.test(url.protocol) ? 443 : 80))),
    'error.type': text(turn.outcome === 'error' || turn.outcome === 'aborted' ? turn.outcome : null),
    'warmtrace.turn': integer(turn.index + 1),
    'warmtrace.parent_turn': integer(turn.parent && turn.parent.index + 1),
    'warmtrace.thread': integer(turn.thread.index),
    'warmtrace.thread.kind': text(turn.thread.kind),
    'warmtrace.prewarm': flag(turn.prewarm),
    'warmtrace.verdict': text(turn.verdict),
    'warmtrace.cause': text(turn.cause),
    'warmtrace.change.kind': text(change?.kind),
    // Not its path, whose keys may be the user's own words.
    'warmtrace.change.section': text(change?.section),
    'warmtrace.change.offset': integer(change?.offset),
    'warmtrace.lost_tokens': integer(turn.lostTokens),
    'warmtrace.cost_usd': double(turn.costUsd),
    'warmtrace.lost_usd': double(turn.lostUsd),
  };
}

/** Writes one OTLP/JSON trace request on one line: a span for the session, and one beneath it for each turn. */
export function writeOtlp(write: (text: string) => void, turns: readonly Turn[], simulated: boolean): void {
  const [first] = turns;
  if (!first || turns.some((turn) => Number.isNaN(turn.startedAt))) {
    throw new InputError('Spans need times, and this session has turns without one. Export it in another format.');
  }
  const traceId = idOf(`${first.startedAt} ${first.replyId} ${first.model}`, 32);
  const root = {
    traceId,
    spanId: idOf(traceId, 16),
    name: 'agent session',
    kind: SPAN_KIND.internal,
    startTimeUnixNano: nanoseconds(turns.reduce((start, turn) => Math.min(start, turn.startedAt), Infinity)),
    endTimeUnixNano: nanoseconds(turns.reduce((end, turn) => Math.max(end, endOf(turn)), 0)),
  };
  const resource = {
    attributes: attributes({ 'service.name': text('warmtrace'), 'warmtrace.simulated': flag(simulated) }),
  };
  write(`{"resourceSpans":[{"resource":${JSON.stringify(resource)},"scopeSpans":[{"scope":`);
  write(`${JSON.stringify({ name: 'warmtrace', version })},"spans":[${JSON.stringify(root)}`);
  for (const turn of turns) {
    const operation = turn.dialect === 'gemini' ? 'generate_content' : 'chat';
    const described = describe(turn);
    const span = {
      traceId,
      spanId: idOf(`${traceId} ${turn.index}`, 16),
      parentSpanId: root.spanId,
      name: `${operation} ${turn.model}`.trim(),
      kind: SPAN_KIND.client,
      startTimeUnixNano: nanoseconds(turn.startedAt),
      endTimeUnixNano: nanoseconds(endOf(turn)),
      attributes: attributes({ 'gen_ai.operation.name': text(operation), ...described }),
      ...(described['error.type'] && { status: { code: STATUS_ERROR } }),
    };
    write(`,${JSON.stringify(span)}`);
  }
  write(']}]}]}\n');
}
