import { commonBlocks, type Prompt } from '../prompts/prompt.js';
import type { AnalysedTurn } from './analysed-turn.js';
import { differingParams } from './changes.js';
import type { PromptStore } from './prompt-store.js';

/** An earlier turn whose prompt begins with the same blocks. */
export interface Relative {
  turn: AnalysedTurn;
  blocks: number;
}

function sharedBlocks(other: Prompt, prompt: Prompt, atLeast: number): number {
  let shared = commonBlocks(other, 0, prompt, 0);
  if (shared < atLeast) return 0;
  for (const name of differingParams(other, prompt)) {
    const section = prompt.rules.voids[name];
    if (section) shared = Math.min(shared, prompt.startOf(section));
  }
  return shared;
}

/** The held prompt, other than the parent's, that shares the longest prefix, if that is over `blocks` long. */
export function findKin(
  prompt: Prompt,
  prompts: PromptStore,
  parent: AnalysedTurn | null,
  blocks: number,
): Relative | null {
  let kin: Relative | null = null;
  for (const [turn, other] of prompts.held()) {
    if (turn === parent || turn.outcome === 'error') continue;
    const atLeast: number = kin ? kin.blocks + Number(turn.index < kin.turn.index) : blocks + 1;
    const shared = sharedBlocks(other, prompt, atLeast);
    if (shared >= atLeast) kin = { turn, blocks: shared };
  }
  return kin;
}
