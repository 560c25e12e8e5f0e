import { formatDuration } from '../core/format.js';
import type { DialectId, Usage } from '../core/exchange.js';

/** What the stand-in's model says. */
export interface Say {
  text: string;
  call?: { name: string; input: object };
}

export interface Answer extends Say {
  /** Unique to this reply. */
  id: string;
  model: string;
  usage: Usage;
}

/** A reply in both of its forms. */
export interface Spelled {
  whole: object;
  /** Each with a `type` is sent under that name. A string is sent as it is. */
  events: (object | string)[];
}

function anthropic({ id, model, text, call, usage }: Answer): Spelled {
  const write = usage.write ?? 0;
  const tiers = (usage.writes ?? []).map(({ ttlMs, tokens }) => {
    const tier = formatDuration(ttlMs!).replace(/ (.)\w*/, '$1');
    return [`ephemeral_${tier}_input_tokens`, tokens] as const;
  });
  const counters = {
    input_tokens: usage.prompt - usage.read - write,
    cache_read_input_tokens: usage.read,
    cache_creation_input_tokens: write,
    cache_creation: { ephemeral_5m_input_tokens: 0, ephemeral_1h_input_tokens: 0, ...Object.fromEntries(tiers) },
    output_tokens: usage.output,
  };
  const toolUse = call && { type: 'tool_use', id: `toolu_${id}`, ...call };
  const content = [...(text ? [{ type: 'text', text }] : []), ...(toolUse ? [toolUse] : [])];
  const stop = { stop_reason: call ? 'tool_use' : text ? 'end_turn' : 'max_tokens', stop_sequence: null };
  const whole = { id, type: 'message', role: 'assistant', model, content, ...stop, usage: counters };
  const blocks = content.flatMap((block, index) => [
    {
      type: 'content_block_start',
      index,
      content_block: { ...block, ...(block === toolUse ? { input: {} } : { text: '' }) },
    },
    {
      type: 'content_block_delta',
      index,
      delta:
        block === toolUse
          ? { type: 'input_json_delta', partial_json: JSON.stringify(toolUse.input) }
          : { type: 'text_delta', text },
    },
    { type: 'content_block_stop', index },
  ]);
  return {
    whole,
    events: [
      { type: 'message_start', message: { ...whole, content: [], stop_reason: null } },
      ...blocks,
      { type: 'message_delta', delta: stop, usage: { output_tokens: usage.output } },
      { type: 'message_stop' },
    ],
  };
}

const cacheDetails = ({ read, write }: Usage): object => ({
  cached_tokens: read,
  cache_write_tokens: write ?? undefined,
});

function chat({ id, model, text, call, usage }: Answer): Spelled {
  const head = { id, model, created: Math.floor(Date.now() / 1000) };
  const invoked = call && { name: call.name, arguments: JSON.stringify(call.input) };
  const message = {
    role: 'assistant',
    content: text,
    tool_calls: invoked && [{ index: 0, id: `call_${id}`, type: 'function', function: invoked }],
  };
  const finish_reason = call ? 'tool_calls' : 'stop';
  const counters = {
    prompt_tokens: usage.prompt,
    completion_tokens: usage.output,
    total_tokens: usage.prompt + usage.output,
    prompt_tokens_details: cacheDetails(usage),
  };
  const chunk = { ...head, object: 'chat.completion.chunk' };
  return {
    whole: { ...head, object: 'chat.completion', choices: [{ index: 0, message, finish_reason }], usage: counters },
    events: [
      { ...chunk, choices: [{ index: 0, delta: message, finish_reason: null }] },
      // On the last choice, as DeepSeek sends it, so that a client that asked for no counters still finds a choice.
      { ...chunk, choices: [{ index: 0, delta: {}, finish_reason }], usage: counters },
      '[DONE]',
    ],
  };
}

function responses({ id, model, text, call, usage }: Answer): Spelled {
  const part = { type: 'output_text', text, annotations: [] };
  const message = { type: 'message', id: `msg_${id}`, role: 'assistant', status: 'completed', content: [part] };
  const invoked = call && {
    type: 'function_call',
    id: `fc_${id}`,
    call_id: `call_${id}`,
    status: 'completed',
    name: call.name,
    arguments: JSON.stringify(call.input),
  };
  const output = [...(text ? [message] : []), ...(invoked ? [invoked] : [])];
  const counters = {
    input_tokens: usage.prompt,
    input_tokens_details: cacheDetails(usage),
    output_tokens: usage.output,
    output_tokens_details: { reasoning_tokens: 0 },
    total_tokens: usage.prompt + usage.output,
  };
  const whole = {
    id,
    object: 'response',
    created_at: Math.floor(Date.now() / 1000),
    model,
    status: 'completed',
    output,
    usage: counters,
  };
  const items = output.flatMap((item, output_index) => {
    const place = { item_id: item.id, output_index, content_index: 0 };
    const deltas = [
      { type: 'response.content_part.added', ...place, part: { ...part, text: '' } },
      { type: 'response.output_text.delta', ...place, delta: text },
    ];
    return [
      { type: 'response.output_item.added', output_index, item: item === message ? { ...item, content: [] } : item },
      ...(item === message ? deltas : []),
      { type: 'response.output_item.done', output_index, item },
    ];
  });
  const events = [
    { type: 'response.created', response: { ...whole, status: 'in_progress', output: [], usage: null } },
    ...items,
    { type: 'response.completed', response: whole },
  ];
  return { whole, events: events.map((event, sequence_number) => ({ ...event, sequence_number })) };
}

function gemini({ id, model, text, call, usage }: Answer): Spelled {
  const parts = [{ text }, ...(call ? [{ functionCall: { name: call.name, args: call.input } }] : [])];
  const whole = {
    responseId: id,
    modelVersion: model,
    candidates: [{ index: 0, content: { role: 'model', parts }, finishReason: 'STOP' }],
    usageMetadata: {
      promptTokenCount: usage.prompt,
      cachedContentTokenCount: usage.read,
      candidatesTokenCount: usage.output,
      totalTokenCount: usage.prompt + usage.output,
    },
  };
  return { whole, events: [whole] };
}

export const SPELLERS: Partial<Record<DialectId, (answer: Answer) => Spelled>> = {
  anthropic,
  'openai-chat': chat,
  'openai-responses': responses,
  gemini,
};
