import { spellingWithout } from '../json/content.js';
import type { JsonNode } from '../json/tree.js';
import type { Dialect, Part, Reply } from './dialect.js';
import type { ReplyEvent } from './events.js';
import { commonFacts, priceFactorOf, readCounters, type Counters } from './openai-shared.js';
import { count, markerOf, partsAt, roleOf, toolCallOf, toolPart, typedPart } from './shared.js';

interface Message {
  tool_calls?: { index?: number; id?: string; function?: { name?: string; arguments?: unknown } }[];
}

interface Chunk {
  id?: string;
  model?: string;
  provider?: string;
  service_tier?: string;
  choices?: { finish_reason?: string; message?: Message; delta?: Message }[];
  usage?: Counters;
  /** Groq. */
  x_groq?: { usage?: Counters };
  /** llama.cpp. */
  timings?: { cache_n?: number; prompt_n?: number; predicted_n?: number };
  /** Ollama's own endpoint. */
  message?: Message;
  prompt_eval_count?: number;
  prompt_eval_cached_count?: number;
  eval_count?: number;
}

function messageParts(message: JsonNode): Part[] {
  const role = roleOf(message);
  if (role === 'tool' || role === 'function') {
    return [{ node: message, path: '', role, type: 'tool_result', markerTtlMs: markerOf(message) }];
  }
  const parts = [
    ...partsAt(message, 'reasoning_content', (node, path) => ({ node, path, role, type: 'thinking' })),
    ...partsAt(message, 'content', (node, path) => typedPart(node, path, role)),
    ...partsAt(message, 'tool_calls', (node, path) => ({
      node,
      path,
      role,
      type: 'tool_use',
      name: node.get('function', 'name')?.text,
      callId: node.get('id')?.text,
      markerTtlMs: markerOf(node),
    })),
  ];
  // Gateways also accept a marker on the message itself.
  const last = parts.at(-1);
  if (last && message.get('cache_control')) last.markerTtlMs = markerOf(message);
  return parts;
}

function countersOf({ usage, x_groq, timings, ...chunk }: Chunk): Counters | undefined {
  const spelled = (prompt: number, cached_tokens?: number, completion_tokens?: number): Counters => ({
    prompt_tokens: prompt,
    prompt_tokens_details: { cached_tokens },
    completion_tokens,
  });
  if (chunk.prompt_eval_count)
    return spelled(chunk.prompt_eval_count, chunk.prompt_eval_cached_count, chunk.eval_count);
  const cached = count(timings?.cache_n);
  if (cached === undefined || usage?.prompt_tokens_details) return usage ?? x_groq?.usage;
  return spelled(cached + (timings?.prompt_n ?? 0), cached, timings?.predicted_n);
}

function toolCallsOf(chunks: Chunk[]): Reply['toolCalls'] {
  const calls = new Map<number, { id: string | undefined; name: string | undefined; input: unknown }>();
  for (const { choices, message } of chunks) {
    const pieces = (choices?.[0]?.delta ?? choices?.[0]?.message ?? message)?.tool_calls ?? [];
    for (const { index = calls.size, id, function: { name, arguments: input = '' } = {} } of pieces) {
      const call = calls.get(index);
      if (call) call.input = String(call.input) + String(input);
      else calls.set(index, { id, name, input });
    }
  }
  return [...calls.values()].map(({ id, name, input }) => ({ id, ...toolCallOf(name, input) }));
}

function readReply(events: ReplyEvent[]): Reply {
  const chunks = events.map(({ data }) => data as Chunk);
  const named = chunks.findLast(({ model }) => model);
  const counted = chunks.findLast(countersOf);
  const streamed = chunks.some(({ choices }) => choices?.[0]?.delta);
  return {
    id: named?.id,
    model: named?.model,
    ...readCounters(counted && countersOf(counted)),
    rawUsage: counted?.usage ?? counted?.timings ?? (counted && countersOf(counted)),
    priceFactor: priceFactorOf(named?.service_tier),
    unfinished: streamed && !counted && !chunks.some(({ choices }) => choices?.[0]?.finish_reason),
    toolCalls: toolCallsOf(chunks),
    route: chunks.findLast(({ provider }) => provider)?.provider,
    engine: counted?.timings ? 'llama.cpp' : counted?.prompt_eval_count ? 'ollama' : undefined,
  };
}

export const openaiChat: Dialect = {
  spelling: spellingWithout('index'),
  recognises: (root) => root.get('messages') !== undefined,
  readRequest(root, url) {
    const facts = commonFacts(root, url);
    const tools = root.get('functions') ? 'functions' : 'tools';
    return {
      ...facts,
      lists: [
        {
          path: tools,
          node: root.get(tools),
          partsOf: (tool) => [
            toolPart(tool, tool.get('function', 'name') ?? tool.get('custom', 'name') ?? tool.get('name')),
          ],
        },
        { path: 'messages', node: root.get('messages'), partsOf: messageParts },
      ],
      params: {
        ...facts.params,
        format: 'response_format',
        effort: 'reasoning_effort',
        verbosity: 'verbosity',
        thinking: root.get('thinking') ? 'thinking' : 'reasoning',
      },
      ids: { session: root.get('session_id')?.text },
    };
  },
  readReply,
};
