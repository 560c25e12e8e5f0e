import { spellingWithout } from '../json/content.js';
import type { JsonNode } from '../json/tree.js';
import type { Dialect, Part, Reply } from './dialect.js';
import type { ReplyEvent } from './events.js';
import { commonType, count, modelInUrl, partsAt, roleOf, toolCallOf, toolPart, ttlOf } from './shared.js';

interface ToolUse {
  toolUseId?: string;
  name?: string;
  input?: unknown;
}

interface StreamEvent {
  contentBlockIndex?: number;
  start?: { toolUse?: ToolUse };
  delta?: { toolUse?: { input?: string } };
  output?: { message?: { content?: { toolUse?: ToolUse }[] } };
  usage?: {
    inputTokens?: number;
    outputTokens?: number;
    cacheReadInputTokens?: number;
    cacheReadInputTokenCount?: number;
    cacheWriteInputTokens?: number;
    cacheWriteInputTokenCount?: number;
    cacheDetails?: { ttl?: string; inputTokens?: number }[];
  };
}

/** A cache point is an element of its own, not a field of the block that it marks. */
function partOf(node: JsonNode, path: string, role: string): Part {
  const point = node.get('cachePoint');
  if (point) return { node, path, role, type: 'marker', aside: true, markerTtlMs: ttlOf(point.get('ttl')?.text) };
  if (role === '') return toolPart(node, node.get('toolSpec', 'name'));
  const call = node.get('toolUse');
  const type = commonType(node.keys[0] ?? 'text');
  return { node, path, role, type, name: call?.get('name')?.text, callId: call?.get('toolUseId')?.text };
}

function readReply(replyEvents: ReplyEvent[]): Reply {
  const events = replyEvents.map(({ data }) => data as StreamEvent);
  const calls = new Map<number | undefined, ToolUse>();
  for (const { contentBlockIndex: index, start, delta, output } of events) {
    if (start?.toolUse) calls.set(index, { ...start.toolUse, input: '' });
    const call = calls.get(index);
    if (call && delta?.toolUse?.input) call.input = String(call.input) + delta.toolUse.input;
    output?.message?.content?.forEach(({ toolUse }, place) => toolUse && calls.set(place, toolUse));
  }
  const counters = events.findLast(({ usage }) => count(usage?.inputTokens) !== undefined)?.usage;
  const read = count(counters?.cacheReadInputTokens ?? counters?.cacheReadInputTokenCount) ?? 0;
  const write = count(counters?.cacheWriteInputTokens ?? counters?.cacheWriteInputTokenCount) ?? 0;
  return {
    usage: counters && {
      prompt: counters.inputTokens! + read + write,
      read,
      write,
      output: count(counters.outputTokens) ?? 0,
      writes: counters.cacheDetails?.map((one) => ({
        ttlMs: ttlOf(one.ttl) || null,
        tokens: count(one.inputTokens) ?? 0,
      })),
    },
    rawUsage: counters,
    unfinished: !counters && replyEvents.some(({ name }) => name === 'messageStart'),
    toolCalls: [...calls.values()].map(({ toolUseId, name, input }) => ({ id: toolUseId, ...toolCallOf(name, input) })),
  };
}

export const converse: Dialect = {
  spelling: spellingWithout(),
  recognises: (root) =>
    ['inferenceConfig', 'modelId'].some((key) => root.get(key)) && root.get('messages') !== undefined,
  readRequest: (root, url) => ({
    model: modelInUrl(url) ?? root.get('modelId')?.text,
    lists: [
      { path: 'toolConfig.tools', node: root.get('toolConfig', 'tools'), partsOf: (tool) => [partOf(tool, '', '')] },
      { path: 'system', node: root.get('system'), partsOf: (block) => [partOf(block, '', 'system')] },
      {
        path: 'messages',
        node: root.get('messages'),
        partsOf: (message) => partsAt(message, 'content', (node, path) => partOf(node, path, roleOf(message))),
      },
    ],
    params: {
      toolChoice: 'toolConfig.toolChoice',
      thinking: 'additionalModelRequestFields.thinking',
      effort: 'additionalModelRequestFields.output_config.effort',
      betas: 'additionalModelRequestFields.anthropic_beta',
      format: 'outputConfig',
    },
  }),
  readReply,
};
