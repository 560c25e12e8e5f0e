import type { ToolCall, Write } from '../exchange.js';
import { shorten } from '../format.js';
import type { JsonNode } from '../json/tree.js';
import type { Part } from './dialect.js';
import { parseObject } from './events.js';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

/** `5m` or `1h`; 0 where none is named. */
export function ttlOf(spelled: string | undefined): number {
  const [, amount, unit] = /^(\d+)([smh])$/.exec(spelled ?? '') ?? [];
  return amount ? Number(amount) * (unit === 'h' ? HOUR : unit === 'm' ? MINUTE : 1000) : 0;
}

/** The marker on a block, or on a part of the tool result that it holds. */
export function markerOf(node: JsonNode): number | undefined {
  const marker = node.get('cache_control') ?? node.get('prompt_cache_breakpoint');
  if (marker) return ttlOf(marker.get('ttl')?.text);
  const inner = (node.get('content') ?? node.get('output'))?.items ?? [];
  return inner.map(markerOf).findLast((ttlMs) => ttlMs !== undefined);
}

const COMMON_TYPES: [RegExp, string][] = [
  [/^(input_|output_)?text$/, 'text'],
  [/image|audio|video|document|file$|^inline_?[dD]ata$|^file_?[dD]ata$/, 'media'],
  [/thinking|^reasoning/, 'thinking'],
  [/(tool_use|_call|toolUse|functionCall)$/, 'tool_use'],
  [/(tool_result|_output|toolResult|functionResponse)$/, 'tool_result'],
];

/** One word for what the dialects spell in many ways. */
export function commonType(type: string): string {
  return COMMON_TYPES.find(([pattern]) => pattern.test(type))?.[1] ?? type;
}

/** A string, or a block in Anthropic's or OpenAI's style. */
export function typedPart(node: JsonNode, path: string, role: string): Part {
  const type = commonType(node.get('type')?.text ?? 'text');
  const call = type === 'tool_use';
  return {
    node,
    path,
    role,
    type,
    name: call ? node.get('name')?.text : undefined,
    callId: call ? (node.get('call_id') ?? node.get('id'))?.text : undefined,
    markerTtlMs: markerOf(node),
  };
}

/** The parts of a member that is a list of blocks or a single one. */
export function partsAt(parent: JsonNode, key: string, partOf: (node: JsonNode, path: string) => Part): Part[] {
  const node = parent.get(key);
  if (!node || node.isEmptyString) return [];
  if (node.kind !== 'array') return [partOf(node, `.${key}`)];
  return node.items.map((item, index) => partOf(item, `.${key}[${index}]`));
}

export function toolPart(node: JsonNode, name: JsonNode | undefined, path = ''): Part {
  return {
    node,
    path,
    role: '',
    type: 'tool',
    name: (name ?? node.get('type'))?.text ?? node.keys[0],
    markerTtlMs: markerOf(node),
    aside: node.get('defer_loading')?.raw === 'true' || undefined,
  };
}

export function roleOf(message: JsonNode): string {
  const role = message.get('role')?.text ?? 'user';
  return role === 'model' ? 'assistant' : role;
}

/** The model that a URL names after `/model/`, `/models/` or `/deployments/`. */
export function modelInUrl(url: string): string | undefined {
  const match = /\/model\/(.+)\/[\w-]+(?:\?|$)|\/(?:models|deployments)\/([^/:?]+)(?::|\/chat|\/responses)/.exec(url);
  return (match?.[1] ?? match?.[2])?.replace(/%3A/gi, ':').replace(/%2F/gi, '/').replace(/%40/g, '@');
}

/** A counter, or undefined for anything else. */
export function count(value: unknown): number | undefined {
  return typeof value === 'number' && value >= 0 ? value : undefined;
}

export function textOrNothing(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}

/** Splits such as `{ ephemeral_5m_input_tokens: 9 }`, whose keys name the lifetime. */
export function writesByKey(split: Record<string, unknown> | undefined): Write[] | undefined {
  const writes = Object.entries(split ?? {})
    .map(([key, tokens]) => ({ ttlMs: ttlOf(/\d+[smh]/.exec(key)?.[0]), tokens: count(tokens) ?? 0 }))
    .filter(({ ttlMs, tokens }) => ttlMs > 0 && tokens > 0);
  return writes.length > 0 ? writes : undefined;
}

const TELLING_INPUTS = [
  'command',
  'cmd',
  'subagent_type',
  'description',
  'file_path',
  'filePath',
  'path',
  'query',
  'url',
];

/** `input` is the tool's input, or the JSON or free text of it. */
export function toolCallOf(name: unknown, input: unknown): ToolCall {
  const fields = (typeof input === 'string' ? parseObject(input) : input) as Record<string, unknown> | undefined;
  const telling = fields ? TELLING_INPUTS.map((key) => fields[key]).find(Boolean) : input;
  const detail = Array.isArray(telling) ? telling.join(' ') : textOrNothing(telling);
  return { name: String(name), detail: detail ? shorten(detail.trim().split('\n', 1)[0]!, 60) : null };
}

/** The message of an error body, as any of the APIs spells it. */
export function errorIn(data: object): string | undefined {
  const { error } = data as { error?: string | { message?: unknown; type?: unknown } | null };
  if (!error) return undefined;
  return typeof error === 'string'
    ? error
    : (textOrNothing(error.message ?? error.type) ?? 'An error without a message');
}
