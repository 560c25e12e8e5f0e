import { commonBlocks, type Prompt } from '../prompts/prompt.js';
import { isCompacted } from './message-changes.js';
import { classifyText, resembles } from './text-change.js';

/** How well a prompt's content fits as the continuation of an earlier one. */
export interface Fit {
  /** Higher is better. */
  score: number;
  /** Message blocks that both begin with. */
  common: number;
  /** It leaves the earlier prompt partway, and goes no further than that one did. */
  branches: boolean;
}

const conversationOf = (prompt: Prompt): Prompt['blocks'] => prompt.blocks.slice(prompt.messagesStart);

function instructionsOf(prompt: Prompt): string {
  const indexes = Array.from({ length: prompt.messagesStart }, (_, index) => index);
  return indexes.flatMap((index) => (prompt.sectionOf(index) === 'system' ? [prompt.textOf(index)] : [])).join('\n');
}

function hasSameHead(base: Prompt, next: Prompt): boolean {
  return base.messagesStart === next.messagesStart && commonBlocks(base, 0, next, 0) >= next.messagesStart;
}

/** Whether one agent, perhaps with a fault, sent both. A title or routing call has a head all of its own. */
function isSameAgent(base: Prompt, next: Prompt): boolean {
  if (hasSameHead(base, next)) return true;
  const [was, is] = [base.tools, next.tools];
  const names = new Set(was.map(({ name }) => name));
  if (is.length > 0 && 2 * is.filter(({ name }) => names.has(name)).length >= Math.max(was.length, is.length))
    return true;
  return resembles(instructionsOf(base), instructionsOf(next));
}

/** Whether `next` opens with the question of `base`, which has had no answer yet. */
function opensAlike(base: Prompt, next: Prompt, common: number, callIds: readonly string[]): boolean {
  const answered = conversationOf(next).findIndex(({ role }) => role === 'assistant');
  const opening = answered < 0 ? next.blocks.length - next.messagesStart : answered;
  if (common >= opening) return answered > 0;
  if (opening !== base.blocks.length - base.messagesStart) return false;
  // Sibling agents get questions that are much alike, so likeness counts only where nothing else tells them apart.
  const holdsReply = next.blocks.some(({ callId }) => callId && callIds.includes(callId));
  const mayBeEdited = answered > 0 && (callIds.length > 0 ? holdsReply : hasSameHead(base, next));
  for (let index = common; index < opening; index++) {
    const [was, is] = [base.messagesStart + index, next.messagesStart + index];
    if (base.blocks[was]!.hash === next.blocks[is]!.hash) continue;
    const [before, after] = [base.textOf(was), next.textOf(is)];
    const { kind, volatile } = classifyText(before, after);
    // Two questions may differ in just a number or an id. Only a clock says that they are one.
    const same = kind === 'whitespace' || volatile === 'timestamp' || (mayBeEdited && resembles(before, after));
    if (!same) return false;
  }
  return true;
}

function answersIn(blocks: Prompt['blocks']): number {
  return blocks.filter(({ role }, index) => role === 'assistant' && blocks[index - 1]?.role !== 'assistant').length;
}

/** Judges earlier prompts as the parent of `next`. */
export class Kinship {
  readonly #lastCallId: string | null;
  #hashes: Set<number> | undefined;

  constructor(readonly next: Prompt) {
    this.#lastCallId = next.blocks.findLast(({ callId }) => callId !== null)?.callId ?? null;
  }

  /** `callIds` are the tool calls that the earlier prompt's reply made. Null where it cannot be the parent. */
  fit(base: Prompt, callIds: readonly string[]): Fit | null {
    const { next } = this;
    const length = base.blocks.length - base.messagesStart;
    const common = commonBlocks(base, base.messagesStart, next, next.messagesStart);
    const answers = this.#lastCallId !== null && callIds.includes(this.#lastCallId);
    const bonus = (): number =>
      (answers ? 1.5 : 0) + (hasSameHead(base, next) ? 0.3 : 0) + (base.facts.model === next.facts.model ? 0.1 : 0);
    const bothUseTools = base.toolsEnd > base.toolsStart === next.toolsEnd > next.toolsStart;

    if (common === length) {
      const grows = next.blocks[next.messagesStart + length]?.role === 'assistant';
      const fits = length === 0 ? hasSameHead(base, next) : (grows && bothUseTools) || isSameAgent(base, next);
      return fits ? { score: length + bonus() + 0.2, common, branches: false } : null;
    }

    const hashes = (this.#hashes ??= new Set(conversationOf(next).map(({ hash }) => hash)));
    const was = conversationOf(base);
    const kept = was.filter(({ hash }) => hashes.has(hash));
    const keptAnswers = kept.filter(({ role }) => role === 'assistant');
    const continues =
      keptAnswers.some(({ callId }) => callId !== null) ||
      (keptAnswers.length > 0 && 2 * kept.length >= Math.min(length, hashes.size));
    const compacted = isCompacted(base, next, next.messagesStart + common);
    const unanswered = was.every(({ role }) => role !== 'assistant');
    const related =
      continues || compacted || (answers && kept.length > 0) || (unanswered && opensAlike(base, next, common, callIds));
    const rewound = !related && common > 0 && base.blocks[base.messagesStart + common]!.role === 'assistant';
    if (!related && !rewound) return null;
    if (!isSameAgent(base, next) && !(continues && bothUseTools && base.toolsEnd > base.toolsStart)) return null;

    const nothingKeptLater =
      !was.slice(common).some(({ hash, type }) => type !== 'text' && hashes.has(hash)) && kept.length <= common + 1;
    const branches = !compacted && !answers && nothingKeptLater && answersIn(conversationOf(next)) <= answersIn(was);
    return { score: kept.length + bonus(), common, branches };
  }
}
