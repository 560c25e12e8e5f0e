import { diffArrays } from 'diff';
import { plural } from '../format.js';
import type { ParsedBlock } from '../prompts/block.js';
import { SUMMARY_REQUEST } from '../prompts/phrases.js';
import { commonBlocks, type Prompt } from '../prompts/prompt.js';
import type { Change } from '../turn.js';
import { editChange, structuralChange, type Sides, type Span } from './change-parts.js';

/** Past these, the first differences speak for the rest. */
const MOST_CHANGES = 12;
const MOST_EDITS_ALIGNED = 300;
/** A summary follows within this many blocks of where a history was cut. */
const SUMMARY_WINDOW = 12;

interface Range {
  start: number;
  end: number;
}

/** The stretches where two runs of blocks differ. */
function align(base: Prompt, was: Range, next: Prompt, is: Range): Span[] {
  const same = Math.min(commonBlocks(base, was.start, next, is.start), was.end - was.start, is.end - is.start);
  let [baseBlock, block] = [was.start + same, is.start + same];
  const whole = { baseBlock, block, baseBlockCount: was.end - baseBlock, blockCount: is.end - block };
  if (whole.baseBlockCount === 0 || whole.blockCount === 0)
    return whole.baseBlockCount + whole.blockCount > 0 ? [whole] : [];

  const hashes = (prompt: Prompt, start: number, end: number): number[] =>
    prompt.blocks.slice(start, end).map(({ hash }) => hash);
  const [before, after] = [hashes(base, baseBlock, was.end), hashes(next, block, is.end)];
  // Each block that is gone is an edit, and counting them is far quicker than a search that fails.
  const present = new Set(after);
  const gone = before.filter((hash) => !present.has(hash)).length;
  const parts = gone <= MOST_EDITS_ALIGNED && diffArrays(before, after, { maxEditLength: MOST_EDITS_ALIGNED });
  if (!parts) return [whole];
  const spans: Span[] = [];
  let open: Span | null = null;
  for (const { added, removed, count } of parts) {
    if (!added && !removed) open = null;
    else {
      if (!open) spans.push((open = { baseBlock, block, baseBlockCount: 0, blockCount: 0 }));
      open[added ? 'blockCount' : 'baseBlockCount'] += count;
    }
    if (!added) baseBlock += count;
    if (!removed) block += count;
  }
  return spans;
}

function pairwise(sides: Sides, { baseBlock, block, blockCount }: Span): Change[] {
  return Array.from({ length: Math.min(blockCount, MOST_CHANGES) }, (_, index) => index)
    .filter((index) => sides.base.blocks[baseBlock + index]!.hash !== sides.next.blocks[block + index]!.hash)
    .map((index) => editChange(sides, baseBlock + index, block + index));
}

export function systemChanges(sides: Sides): Change[] {
  const { base, next } = sides;
  const rangeOf = (prompt: Prompt): Range => {
    const toolsFirst = prompt.toolsStart === 0;
    return { start: prompt.startOf('system'), end: toolsFirst ? prompt.messagesStart : prompt.toolsStart };
  };
  const afterTools = (prompt: Prompt): Range => ({
    start: prompt.toolsStart > 0 ? prompt.toolsEnd : 0,
    end: prompt.toolsStart > 0 ? prompt.messagesStart : 0,
  });
  const spans = [rangeOf, afterTools].flatMap((range) => align(base, range(base), next, range(next)));
  return spans.slice(0, MOST_CHANGES).flatMap((span) => {
    const more = span.blockCount - span.baseBlockCount;
    if (more === 0) return pairwise(sides, span);
    const summary = `the system prompt ${more > 0 ? 'gained' : 'lost'} ${plural(Math.abs(more), 'block')}`;
    return [structuralChange(sides, span, { kind: 'system-changed', label: 'system changed', summary })];
  });
}

/** Whether `next`, from `block` on, opens with a summary that stands for history which `base` spelled out. */
export function isCompacted(base: Prompt, next: Prompt, block: number): boolean {
  const summary = next.blocks.slice(block, block + SUMMARY_WINDOW).find((one) => one.summary);
  if (!summary || base.blocks.some(({ hash }) => hash === summary.hash)) return false;
  const lastAnswer = base.blocks.findLast(({ role }) => role === 'assistant');
  return (
    lastAnswer !== undefined &&
    (summary.type === 'compaction' || next.blocks.length <= base.blocks.length + SUMMARY_WINDOW)
  );
}

export function asksForSummary(prompt: Prompt): boolean {
  const last = prompt.blocks.length - 1;
  return prompt.blocks[last]?.type === 'text' && SUMMARY_REQUEST.test(prompt.textOf(last));
}

/** How many whole messages a span of a prompt covers. */
function messagesIn(prompt: Prompt, start: number, count: number): number {
  const elements = new Set(Array.from({ length: count }, (_, index) => prompt.elementOf(start + index)));
  if (start > 0 && count > 0) elements.delete(prompt.elementOf(start - 1));
  if (start + count < prompt.blocks.length) elements.delete(prompt.elementOf(start + count));
  return elements.size;
}

function describeDropped(blocks: ParsedBlock[]): string {
  const [type] = new Set(blocks.map((block) => block.type)).size === 1 ? [`${blocks[0]!.type} block`] : ['block'];
  return `${plural(blocks.length, type)} ${blocks.length > 1 ? 'were' : 'was'} stripped from earlier messages`;
}

function changesIn(sides: Sides, whole: Span): Change[] {
  const { base, next } = sides;
  const atEnd = whole.baseBlock + whole.baseBlockCount === base.blocks.length;
  // What follows the earlier prompt's end is appended, which is no change.
  const span = atEnd ? { ...whole, blockCount: Math.min(whole.blockCount, whole.baseBlockCount) } : whole;
  const { baseBlock, baseBlockCount, block, blockCount } = span;
  if (baseBlockCount + blockCount === 0) return [];

  const was = base.blocks.slice(baseBlock, baseBlock + baseBlockCount);
  const is = next.blocks.slice(block, block + blockCount);
  const dropped = messagesIn(base, baseBlock, baseBlockCount);
  const calls = new Set(is.map(({ callId }) => callId));
  const earlierCalls = was.flatMap(({ callId }) => callId ?? []);
  const laterStep = atEnd && dropped > 1 && earlierCalls.length > 0 && !earlierCalls.some((id) => calls.has(id));
  const sameShape = baseBlockCount === blockCount && was.every(({ role }, index) => role === is[index]!.role);
  if (sameShape && !laterStep) return pairwise(sides, span);

  const missing = laterStep ? dropped : dropped - messagesIn(next, block, blockCount);
  if (missing > 0) {
    const summary = `${plural(missing, 'earlier message')} ${missing > 1 ? 'were' : 'was'} dropped`;
    return [structuralChange(sides, span, { kind: 'history-truncated', label: 'history truncated', summary })];
  }
  let summary = 'earlier messages were reshaped';
  if (baseBlockCount === 0)
    summary = `${plural(blockCount, 'block')} ${blockCount > 1 ? 'were' : 'was'} inserted into the history`;
  else if (blockCount === 0 || (atEnd && was[0]!.role !== is[0]!.role)) summary = describeDropped(was);
  return [structuralChange(sides, span, { kind: 'history-edited', label: 'history edited', summary })];
}

export function messageChanges(sides: Sides): Change[] {
  const { base, next } = sides;
  const rangeOf = (prompt: Prompt): Range => ({ start: prompt.messagesStart, end: prompt.blocks.length });
  const spans = align(base, rangeOf(base), next, rangeOf(next));
  const [first] = spans;
  if (!first || first.baseBlock === base.blocks.length) return [];

  const lost = spans.reduce((sum, span) => sum + span.baseBlockCount, 0);
  if (lost > 1 && isCompacted(base, next, first.block)) {
    const span = {
      ...first,
      baseBlockCount: base.blocks.length - first.baseBlock,
      blockCount: next.blocks.length - first.block,
    };
    return [
      structuralChange(sides, span, {
        kind: 'compaction',
        label: 'compaction',
        summary: 'the history was replaced by a summary',
      }),
    ];
  }
  return spans
    .slice(0, MOST_CHANGES)
    .flatMap((span) => changesIn(sides, span))
    .slice(0, MOST_CHANGES);
}
