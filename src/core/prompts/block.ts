import { hash } from 'node:crypto';
import type { Body } from '../bytes/body.js';
import type { ParamName, Part } from '../dialects/dialect.js';
import { canonical, unwrap, type Spelling } from '../json/content.js';
import type { JsonNode } from '../json/tree.js';
import type { Block } from '../prompt.js';
import { SUMMARY_PHRASE, type LayerPattern } from './phrases.js';
import { layersIn } from './text-layers.js';

export const BYTES_PER_TOKEN = 4;
/** About one full-size image. Base64 is not text, so its length says little. */
const MEDIA_TOKENS = 1500;
const BLOCK_OVERHEAD_TOKENS = 3;

export interface ParsedBlock extends Block {
  /** From its element down. */
  readonly path: string;
  /** Byte range inside its element. */
  readonly start: number;
  readonly end: number;
  readonly callId: string | null;
  readonly aside: true | ParamName | null;
  /** It stands for a compacted history. */
  readonly summary: boolean;
}

/** An item of one of the request's lists. Later bodies that repeat its bytes share it, unparsed. */
export interface Element {
  /** Where it was first seen. */
  readonly body: Body;
  readonly start: number;
  readonly length: number;
  readonly blocks: readonly ParsedBlock[];
}

export function isInstruction({ role }: { role: string }): boolean {
  return role === 'system' || role === 'developer';
}

function estimateTokens(node: JsonNode, key = ''): number {
  const bytes = node.end - node.start;
  if (node.kind === 'string') {
    if (/signature$/i.test(key)) return 0;
    if (key === 'encrypted_content') return bytes / (2 * BYTES_PER_TOKEN);
    const base64 =
      bytes > 256 &&
      /^"(?:data:[^,]*,|[\w+/\\]{128})/.test(node.source.toString('latin1', node.start, node.start + 130));
    return base64 && /^(?:data|bytes|url|image_url|file_data)$/.test(key) ? MEDIA_TOKENS : bytes / BYTES_PER_TOKEN;
  }
  if (node.kind === 'literal') return 1;
  return node.children.reduce((sum, child, index) => {
    const childKey = node.keys[index];
    return childKey === 'cache_control' ? sum : sum + 1 + estimateTokens(child, childKey);
  }, 0);
}

export function makeBlock(
  part: Part,
  elementStart: number,
  spelling: Spelling,
  patterns: readonly LayerPattern[],
): ParsedBlock {
  const { node } = unwrap(part.node, spelling);
  const tokens = estimateTokens(node) + BLOCK_OVERHEAD_TOKENS;
  const text = part.type === 'text' ? node.text : undefined;
  const instruction = isInstruction(part);
  const summary = part.type === 'compaction' || (text !== undefined && SUMMARY_PHRASE.test(text.slice(0, 400)));
  const ground = summary ? 3 : instruction || part.type === 'tool' ? 1 : 4;
  return {
    hash: parseInt(hash('sha256', `${part.role}\n${canonical(node, spelling)}`).slice(0, 13), 16),
    role: part.role,
    type: part.type,
    name: part.name ?? null,
    tokens,
    layers: text && part.role !== 'assistant' ? layersIn(text, tokens, ground, patterns) : [{ layer: ground, tokens }],
    markerTtlMs: part.markerTtlMs ?? null,
    path: part.path,
    start: part.node.start - elementStart,
    end: part.node.end - elementStart,
    callId: part.callId ?? null,
    aside: part.aside ?? null,
    summary,
  };
}
