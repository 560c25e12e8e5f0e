import { canonical, readable, unwrap } from '../json/content.js';
import { firstDifference, shareBefore, type Difference } from '../json/difference.js';
import { excerptsOf } from '../json/excerpt.js';
import type { JsonNode } from '../json/tree.js';
import type { Layer, Section } from '../prompt.js';
import { BYTES_PER_TOKEN } from '../prompts/block.js';
import type { Prompt } from '../prompts/prompt.js';
import type { Change, ChangeKind } from '../turn.js';
import { classifyText, sameJson } from './text-change.js';

/** Blocks of the earlier prompt, and those that stand in their place now. */
export interface Span {
  baseBlock: number;
  baseBlockCount: number;
  block: number;
  blockCount: number;
}

export interface Naming {
  kind: ChangeKind;
  label: string;
  summary: string;
}

/** The two prompts, and the section being compared. */
export interface Sides {
  base: Prompt;
  next: Prompt;
  section: Section;
}

function layerAt(prompt: Prompt, block: number, tokensIn: number, section: Section): Layer {
  const spans = prompt.sectionOf(block) === section ? (prompt.blocks[block]?.layers ?? []) : [];
  let passed = 0;
  const layer = (spans.find(({ tokens }) => (passed += tokens) > tokensIn) ?? spans.at(-1))?.layer;
  return section === 'messages' ? (layer === 2 || layer === 3 ? layer : 4) : (layer ?? 1);
}

/** Where a side has no block in the section any more, the end of the one before stands for the place. */
function placeOf(prompt: Prompt, block: number, section: Section): { path: string | null; offset: number | null } {
  const here = block < prompt.blocks.length && prompt.sectionOf(block) === section;
  const before = block > 0 && prompt.sectionOf(block - 1) === section;
  if (!here) return { path: null, offset: (before && prompt.locate(block - 1).range?.end) || null };
  const { path, range } = prompt.locate(block);
  return { path, offset: range?.start ?? null };
}

interface Inspection {
  baseNode: JsonNode | null;
  node: JsonNode | null;
  difference: Difference | null;
  /** The two blocks as text, at least where they differ. */
  before: string;
  after: string;
}

function inspect({ base, next, section }: Sides, span: Span): Inspection {
  const nodeOf = (prompt: Prompt, block: number): JsonNode | null =>
    placeOf(prompt, block, section).path === null ? null : prompt.nodeOf(block);
  const [baseNode, node] = [nodeOf(base, span.baseBlock), nodeOf(next, span.block)];
  const difference = baseNode && node && firstDifference(baseNode, node, next.spelling);
  const was = span.baseBlockCount > 0 && baseNode && unwrap(baseNode, base.spelling).node;
  const is = span.blockCount > 0 && node && unwrap(node, next.spelling).node;
  if (was && is && was.kind === 'string' && is.kind === 'string') {
    const [before, after] = excerptsOf(was, is);
    return { baseNode, node, difference, before: before.text, after: after.text };
  }
  const [before, after] = [was ? readable(was, base.spelling) : '', is ? readable(is, next.spelling) : ''];
  return { baseNode, node, difference, before, after };
}

/** Estimated tokens of a block in front of a byte. Layers inside a block are measured in characters, not bytes. */
function tokensBefore(prompt: Prompt, block: number, node: JsonNode, offset: number): number {
  const { tokens, layers } = prompt.blocks[block]!;
  if (layers.length === 1) return Math.min(offset / BYTES_PER_TOKEN, tokens);
  return tokens * shareBefore(unwrap(node, prompt.spelling).node, offset);
}

function assemble(
  sides: Sides,
  span: Span,
  naming: Naming,
  seen: Inspection,
  lines: { before: string; after: string },
): Change {
  const { base, next, section } = sides;
  const [was, is] = [placeOf(base, span.baseBlock, section), placeOf(next, span.block, section)];
  const { difference, node } = seen;
  const tokensIn = node && difference ? tokensBefore(next, span.block, node, difference.offset) : 0;
  const edited = node && span.blockCount === 1 && span.baseBlockCount === 1 && naming.kind !== 'tools-reordered';
  return {
    kind: naming.kind,
    label: naming.label,
    summary: naming.summary,
    block: span.block,
    baseBlock: span.baseBlock,
    blockCount: span.blockCount,
    baseBlockCount: span.baseBlockCount,
    path: (is.path ?? was.path ?? section) + (edited ? (difference?.path ?? '') : ''),
    offset: is.offset === null ? null : is.offset + (difference?.offset ?? 0),
    baseOffset: was.offset === null ? null : was.offset + (difference?.baseOffset ?? 0),
    section,
    layer: layerAt(next, span.block, tokensIn, section),
    atToken: next.estimateAt(span.block) + tokensIn,
    before: lines.before,
    after: lines.after,
  };
}

/** Blocks were added, dropped or moved. */
export function structuralChange(sides: Sides, span: Span, naming: Naming): Change {
  const seen = inspect(sides, span);
  const { kind, volatile, ...lines } = classifyText(seen.before, seen.after);
  const clockAdded = kind === 'volatile-text' && span.baseBlockCount === 0 && span.blockCount === 1;
  const named = clockAdded
    ? { kind, label: volatile!, summary: `a timestamp was added to ${whereOf(sides, span)}` }
    : naming;
  return assemble(sides, span, named, seen, lines);
}

function whereOf({ next, section }: Sides, { block }: Span): string {
  if (section === 'system') return 'the system prompt';
  const { type, name, role } = next.blocks[block]!;
  if (type === 'tool') return `the definition of ${name}`;
  if (type === 'tool_use') return `an earlier ${name ?? 'tool'} call`;
  return type === 'tool_result' ? 'an earlier tool result' : `an earlier ${role} message`;
}

const GENERAL_EDITS: Record<Section, Omit<Naming, 'summary'>> = {
  tools: { kind: 'tools-changed', label: 'tool edited' },
  system: { kind: 'system-changed', label: 'system changed' },
  messages: { kind: 'history-edited', label: 'history edited' },
};

/** One block stands where another stood. */
export function editChange(sides: Sides, baseBlock: number, block: number): Change {
  const span = { baseBlock, block, baseBlockCount: 1, blockCount: 1 };
  const seen = inspect(sides, span);
  const { kind, volatile, ...lines } = classifyText(seen.before, seen.after);
  const where = whereOf(sides, span);
  const [baseNode, node] = [seen.baseNode!, seen.node!];
  const inAnyOrder = (one: JsonNode): string => canonical(one, sides.next.spelling, true);
  const argumentsOf = (one: JsonNode): string | undefined => (one.get('function') ?? one).get('arguments')?.text;
  const keys = seen.difference?.keys;
  const respelled = kind !== 'whitespace' && seen.difference?.path.endsWith('arguments');

  let naming: Naming = { ...GENERAL_EDITS[sides.section], summary: `${where} was edited` };
  if (
    keys ? inAnyOrder(baseNode) === inAnyOrder(node) : respelled && sameJson(argumentsOf(baseNode), argumentsOf(node))
  ) {
    const moved = keys ? `the key "${keys.after}" moved in front of "${keys.before}"` : 'the keys changed order';
    naming = { kind: 'key-order', label: 'key order', summary: `${moved} in ${where}` };
  } else if (seen.before === seen.after) {
    naming.summary = `${where} had another role before`;
  } else if (kind === 'whitespace') {
    naming = { kind, label: 'whitespace', summary: `white space or an invisible character in ${where} changed` };
  } else if (kind === 'volatile-text') {
    naming = { kind, label: volatile!, summary: `${volatile === 'id' ? 'an' : 'a'} ${volatile} in ${where} changed` };
  }
  return assemble(sides, span, naming, seen, lines);
}
