import type { Usage } from '../exchange.js';
import { formatCount } from '../format.js';
import { spellingWithout } from '../json/content.js';
import type { JsonNode } from '../json/tree.js';
import type { Dialect, Part, Reply } from './dialect.js';
import type { ReplyEvent } from './events.js';
import * as shared from './shared.js';

interface Counters {
  type?: string;
  model?: string;
  input_tokens?: number;
  output_tokens?: number;
  cache_read_input_tokens?: number;
  cache_creation_input_tokens?: number;
  cache_creation?: Record<string, number>;
  iterations?: Counters[];
  inference_geo?: string;
  service_tier?: string;
  speed?: string;
}

interface ContentBlock {
  type?: string;
  id?: string;
  name?: string;
  input?: unknown;
}

interface Message {
  id?: string;
  model?: string;
  content?: ContentBlock[];
  stop_reason?: string;
  usage?: Counters;
  diagnostics?: { cache_miss_reason?: { type: string; cache_missed_input_tokens?: number } };
  context_management?: { applied_edits?: { type: string }[] };
  input_transformations?: { type: string }[];
}

interface StreamEvent extends Message {
  type?: string;
  index?: number;
  message?: Message;
  content_block?: ContentBlock;
  delta?: Message & { partial_json?: string };
}

const ATTRIBUTION = 'x-anthropic-billing-header:';

function toolParts(tool: JsonNode): Part[] {
  const part = shared.toolPart(tool, tool.get('name'));
  // These two are rendered after the other tools, so toggling one spares them.
  return [/^web_(search|fetch)_/.test(tool.get('type')?.text ?? '') ? { ...part, aside: 'webTools' } : part];
}

function systemParts(block: JsonNode): Part[] {
  const text = block.get('text')?.text;
  const attribution = text?.startsWith(ATTRIBUTION) && !text.trim().includes('\n');
  return [{ ...shared.typedPart(block, '', 'system'), aside: attribution ? 'attribution' : undefined }];
}

function messageParts(message: JsonNode): Part[] {
  return shared.partsAt(message, 'content', (node, path) => shared.typedPart(node, path, shared.roleOf(message)));
}

/** `input_tokens` leaves out what was read or written. */
export function anthropicUsage(counters: Counters | undefined): Usage | undefined {
  const input = shared.count(counters?.input_tokens);
  if (!counters || input === undefined) return undefined;
  const read = shared.count(counters.cache_read_input_tokens) ?? 0;
  const write = shared.count(counters.cache_creation_input_tokens) ?? null;
  const output = shared.count(counters.output_tokens) ?? 0;
  return {
    prompt: input + read + (write ?? 0),
    read,
    write,
    output,
    writes: shared.writesByKey(counters.cache_creation),
  };
}

const present = (values: object | undefined): object =>
  Object.fromEntries(Object.entries(values ?? {}).filter(([, value]) => value !== null));

/** Puts a stream together as the message that an unstreamed reply would be. */
function assemble(events: ReplyEvent[]): Message & { unfinished: boolean } {
  let message: Message = {};
  let unfinished = false;
  const blocks = new Map<number | undefined, ContentBlock & { json?: string }>();
  for (const event of events.map(({ data }) => data as StreamEvent)) {
    if (event.type === 'message_start') [message, unfinished] = [event.message ?? {}, true];
    else if (event.type === 'content_block_start') blocks.set(event.index, { ...event.content_block });
    else if (event.type === 'content_block_delta') {
      const block = blocks.get(event.index);
      if (block && event.delta?.partial_json) block.input = block.json = (block.json ?? '') + event.delta.partial_json;
    } else if (event.type === 'message_delta') {
      // The delta's counters are running totals: they replace, never add.
      const usage = { ...message.usage, ...present(event.usage) };
      [message, unfinished] = [{ ...message, ...present(event), ...present(event.delta), usage }, false];
    } else if (event.usage ?? event.content) message = event;
  }
  return { ...message, content: blocks.size > 0 ? [...blocks.values()] : message.content, unfinished };
}

function priceFactorOf({ usage, stop_reason, content }: Message): number {
  if (stop_reason === 'refusal' && !content?.length) return 0;
  const factors = [
    usage?.inference_geo === 'us' && 1.1,
    usage?.service_tier === 'batch' && 0.5,
    usage?.speed === 'fast' && 2,
  ];
  return factors.reduce<number>((product, factor) => product * (factor || 1), 1);
}

function readReply(events: ReplyEvent[]): Reply {
  const message = assemble(events);
  const { usage: counters, content = [] } = message;
  const rounds = counters?.iterations ?? [];
  const isServed = (round: Counters): boolean => round.type === 'message' || round.type === 'fallback_message';
  const fellBack = rounds.some((round) => round.type === 'fallback_message');
  const reason = message.diagnostics?.cache_miss_reason;
  const missed = reason?.cache_missed_input_tokens;
  const edits = [
    ...(message.context_management?.applied_edits ?? []),
    ...(message.input_transformations ?? []),
    ...content.filter(({ type }) => type === 'compaction'),
  ];
  return {
    id: message.id,
    model: message.model,
    usage: anthropicUsage(counters),
    readMissing: counters?.cache_read_input_tokens === undefined && counters?.cache_creation_input_tokens === undefined,
    rawUsage: counters,
    summed: content.some(({ type }) => type === 'server_tool_use' || type === 'mcp_tool_use'),
    lastRound: anthropicUsage(rounds.findLast(isServed)),
    extraRounds: rounds
      .filter((round) => !isServed(round) || (fellBack && round.type === 'message' && round.output_tokens))
      .flatMap((round) => [anthropicUsage(round) ?? []].flat().map((usage) => ({ model: round.model, usage }))),
    priceFactor: priceFactorOf(message),
    unfinished: message.unfinished,
    toolCalls: content
      .filter(({ type }) => type === 'tool_use')
      .map(({ id, name, input }) => ({ id, ...shared.toolCallOf(name, input) })),
    diagnosis: reason ? `${reason.type}${missed ? `, about ${formatCount(missed)} tokens missed` : ''}` : undefined,
    serverEdit: edits.map(({ type }) => type).join(', ') || undefined,
    // llama.cpp answers this dialect with its Chat ids.
    engine:
      shared.textOrNothing(message.id)?.startsWith('chatcmpl-') && !/claude/.test(message.model ?? '')
        ? 'llama.cpp'
        : undefined,
  };
}

export const anthropic: Dialect = {
  spelling: spellingWithout(),
  recognises: (root) =>
    root.get('messages') !== undefined &&
    (root.get('system') !== undefined ||
      root.get('anthropic_version') !== undefined ||
      root.get('tools')?.items[0]?.get('input_schema') !== undefined ||
      (/^claude/.test(root.get('model')?.text ?? '') && root.get('tools') === undefined)),
  readRequest: (root, url) => ({
    model: root.get('model')?.text ?? shared.modelInUrl(url),
    lists: [
      { path: 'tools', node: root.get('tools'), partsOf: toolParts },
      { path: 'system', node: root.get('system'), partsOf: systemParts },
      { path: 'messages', node: root.get('messages'), partsOf: messageParts },
    ],
    params: {
      model: 'model',
      speed: 'speed',
      toolChoice: 'tool_choice',
      thinking: 'thinking',
      effort: 'output_config.effort',
      format: 'output_config.format',
      contextManagement: 'context_management',
      betas: 'anthropic_beta',
      cachePrompt: 'cache_prompt',
    },
    automaticTtlMs: root.get('cache_control') && shared.ttlOf(root.get('cache_control', 'ttl')?.text),
    prewarm: root.get('max_tokens')?.raw === '0',
    continues: root.get('thread', 'previous_message_id')?.text,
    follows: root.get('diagnostics', 'previous_message_id')?.text,
    ids: { session: /session(?:_id":"|_)([\w-]{36})/.exec(root.get('metadata', 'user_id')?.text ?? '')?.[1] },
  }),
  readReply,
};
