import type { Prompt } from '../prompts/prompt.js';
import type { AnalysedTurn } from './analysed-turn.js';
import type { Identity } from './identity.js';
import { Kinship, type Fit } from './kinship.js';
import type { PromptStore } from './prompt-store.js';

/** Conversations that can be going on at once. Past this, the one that has rested longest is forgotten. */
const MOST_TIPS = 128;

const keyOf = ({ session, agent }: Identity): string => `${session}/${agent}`;

/** Finds each turn's parent: by the client's ids first, then by content. */
export class Lineage {
  /** Turns that nothing has continued yet, oldest first. */
  readonly #tips = new Set<AnalysedTurn>();
  readonly #newestOf = new Map<string, AnalysedTurn>();
  readonly #byReply = new Map<string, AnalysedTurn>();

  constructor(readonly prompts: PromptStore) {}

  /** The turn with this reply, or the newest of this stored conversation. */
  named(id: string | undefined): AnalysedTurn | undefined {
    return id === undefined ? undefined : this.#byReply.get(id);
  }

  parentOf(prompt: Prompt | null, identity: Identity, startedAt: number): AnalysedTurn | null {
    if (identity.purpose === 'side-call') return null;
    const newest = identity.session === null ? undefined : this.#newestOf.get(keyOf(identity));
    if (!prompt || (newest && !newest.shape)) return newest ?? null;
    const named = this.named(prompt.facts.continues) ?? this.named(prompt.facts.follows);
    if (named?.outcome === 'complete') return named;
    return prompt.facts.continues ? null : this.#byContent(prompt, identity, startedAt);
  }

  add(turn: AnalysedTurn, prompt: Prompt | null): void {
    if (turn.replyId) this.#byReply.set(turn.replyId, turn);
    if (turn.outcome !== 'complete' || turn.identity.purpose === 'side-call') return;
    if (prompt?.facts.continues?.startsWith('conv')) this.#byReply.set(prompt.facts.continues, turn);
    if (turn.identity.session !== null) this.#newestOf.set(keyOf(turn.identity), turn);
    if (!prompt) return;
    this.#drop(turn.parent);
    this.#tips.add(turn);
    this.prompts.pin(prompt);
    if (this.#tips.size > MOST_TIPS)
      this.#drop([...this.#tips].find(({ thread }) => thread.turnCount === 1) ?? [...this.#tips][0]);
  }

  #drop(turn: AnalysedTurn | null | undefined): void {
    if (turn && this.#tips.delete(turn)) this.prompts.unpin(turn.body);
  }

  #byContent(prompt: Prompt, identity: Identity, startedAt: number): AnalysedTurn | null {
    const kinship = new Kinship(prompt);
    const hasHistory = prompt.blocks.some(({ role }) => role === 'assistant');
    let best: { tip: AnalysedTurn; fit: Fit } | undefined;
    for (const tip of [...this.#tips].reverse()) {
      const bothNamed = identity.session !== null && tip.identity.session !== null;
      const stranger = bothNamed && keyOf(identity) !== keyOf(tip.identity);
      // A resumed or forked run has new ids, but brings its history along.
      if (stranger && (!hasHistory || this.#newestOf.has(keyOf(identity)))) continue;
      const fit = kinship.fit(this.prompts.promptOf(tip)!, tip.callIds);
      if (!fit || (best && fit.score <= best.fit.score)) continue;
      best = { tip, fit };
      // Nothing fits better than a tip that it extends by a single step.
      const added = prompt.blocks.slice(prompt.messagesStart + fit.common);
      const steps = added.filter(({ role }, index) => role === 'assistant' && added[index - 1]?.role !== 'assistant');
      if (steps.length === 1 && added[0] === steps[0] && fit.common > 1 && this.#isWhole(tip, fit)) break;
    }
    if (!best) return null;
    let parent: AnalysedTurn | null = best.fit.branches
      ? (this.#branchPoint(best.tip, prompt, best.fit) ?? (hasHistory ? best.tip : null))
      : best.tip;
    // Exchanges arrive as they end, so a quick later request can come before a slow earlier one.
    while (parent && parent.startedAt > startedAt) parent = parent.parent;
    return parent;
  }

  #isWhole({ shape }: AnalysedTurn, { common }: Fit): boolean {
    return shape!.end.position - shape!.systemEnd.position === common;
  }

  /** The latest ancestor whose whole conversation the prompt begins with. */
  #branchPoint(tip: AnalysedTurn, prompt: Prompt, { common }: Fit): AnalysedTurn | null {
    for (let turn = tip.parent; turn?.shape; turn = turn.parent) {
      const length = turn.shape.end.position - turn.shape.systemEnd.position;
      if (length <= common && prompt.blocks[prompt.messagesStart + length - 1]?.hash === turn.shape.lastHash)
        return turn;
    }
    return null;
  }
}
