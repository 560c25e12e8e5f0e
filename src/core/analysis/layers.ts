import type { Layer, LayerSpan } from '../prompt.js';
import type { Prompt } from '../prompts/prompt.js';
import type { Change } from '../turn.js';
import type { Scale } from './scale.js';

/** Context stands at the front of a conversation. What comes later is turn messages, whatever it says. */
const CONTEXT_BLOCKS = 24;
/** A block this small that changes is context of its own, not part of the instructions. */
const SMALL_BLOCK_TOKENS = 200;

/** `sharedBlocks` is how far another conversation begins the same way. */
export function layersOf(
  prompt: Prompt,
  scale: Scale,
  total: number,
  changes: readonly Change[],
  sharedBlocks: number,
): LayerSpan[] {
  const { blocks, messagesStart } = prompt;
  const spans: LayerSpan[] = [];
  let reached = 0;
  const extend = (layer: Layer, upTo: number): void => {
    if (upTo <= reached) return;
    if (spans.at(-1)?.layer !== layer) spans.push({ layer, tokens: 0 });
    spans.at(-1)!.tokens += upTo - reached;
    reached = upTo;
  };

  let opening = true;
  let estimate = 0;
  for (const [index, block] of blocks.slice(0, messagesStart + CONTEXT_BLOCKS).entries()) {
    const inMessages = index >= messagesStart;
    opening &&= block.role !== 'assistant';
    const volatile =
      block.tokens < SMALL_BLOCK_TOKENS &&
      changes.some((one) => one.block === index && one.kind === 'volatile-text' && one.blockCount > 0);
    // What opens several conversations alike, in front of their questions, belongs to the project.
    const common = opening && index < sharedBlocks && blocks[index + 1]?.role === 'user';
    for (const { layer, tokens } of block.layers) {
      let seen = layer;
      if (layer === 1 && inMessages) seen = opening ? 3 : 4;
      else if (layer === 1 && volatile && block.type !== 'tool') seen = 3;
      else if (layer === 4 && common) seen = 2;
      extend(seen, Math.min(total, scale.at((estimate += tokens))));
    }
  }
  extend(4, total);
  return spans;
}
