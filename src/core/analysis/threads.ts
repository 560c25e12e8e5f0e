import type { Prompt } from '../prompts/prompt.js';
import type { Thread } from '../turn.js';
import type { AnalysedTurn } from './analysed-turn.js';
import type { Identity } from './identity.js';

const SPAWNS_AGENT = /agent|task|delegate/i;

/** Puts turns into threads, and names those. */
export class Threads {
  readonly all: Thread[] = [];
  readonly #nameCounts = new Map<string, number>();
  /** The main thread that was last heard from, and whether it uses tools. */
  #main: { thread: Thread; tools: boolean } | null = null;
  /** Where the retry of a failed first request belongs. */
  #unanswered: Thread | null = null;
  /** Sub-agents begun since the main thread's last turn. */
  #spawned = 0;

  threadFor(parent: AnalysedTurn | null, identity: Identity, prompt: Prompt | null, retry: boolean): Thread {
    if (parent) {
      const { head } = parent.thread;
      // A step that is taken again, or a question on the side, is too short to call a fork.
      const inLine = head === parent || head?.parent === parent;
      if (inLine && parent.identity.agent === identity.agent) return parent.thread;
      return identity.agent ? this.#open('sub-agent', identity.name ?? 'sub-agent') : this.#open('fork', 'fork');
    }
    if (this.#unanswered && (retry || !prompt)) return this.#unanswered;

    const tools = !prompt || prompt.toolsEnd > prompt.toolsStart;
    const main = this.#main;
    if (identity.purpose === 'side-call' || (main?.tools && !tools)) return this.#open('side-call', 'side call');
    const pending = main?.thread.head?.toolCalls ?? [];
    if (identity.agent || pending.length > 0) {
      const spawn = pending.filter(({ name }) => SPAWNS_AGENT.test(name))[this.#spawned++];
      if (identity.agent || spawn) return this.#open('sub-agent', identity.name ?? spawn?.detail ?? 'sub-agent');
    }
    if (main && tools && !main.tools && main.thread.turnCount === 1) {
      // It came before any request with tools, so only now is it known for a title or routing call.
      this.#nameCounts.set('main', this.#nameCounts.get('main')! - 1);
      Object.assign(main.thread, { kind: 'side-call', name: 'side call' });
    }
    this.#main = { thread: this.#open('main', 'main'), tools };
    return this.#main.thread;
  }

  add(turn: AnalysedTurn): void {
    const { thread } = turn;
    thread.turnCount++;
    if (turn.outcome === 'complete') thread.head = turn;
    this.#unanswered = thread.head ? null : thread;
    if (thread === this.#main?.thread) this.#spawned = 0;
  }

  #open(kind: Thread['kind'], name: string): Thread {
    const count = (this.#nameCounts.get(name) ?? 0) + 1;
    this.#nameCounts.set(name, count);
    const numbered = count > 1 && kind !== 'side-call' ? `${name} ${count}` : name;
    this.all.push({ index: this.all.length, kind, name: numbered, turnCount: 0, head: null });
    return this.all.at(-1)!;
  }
}
