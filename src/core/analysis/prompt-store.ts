import { Body } from '../bytes/body.js';
import { DeltaEncoder } from '../bytes/delta.js';
import type { PlacedList, Prompt } from '../prompts/prompt.js';
import { readPrompt, type PromptContext } from '../prompts/read-prompt.js';
import type { AnalysedTurn } from './analysed-turn.js';

const RECENT_PROMPTS = 4;

/**
 * Parses prompts and holds the few that are still needed: those that a later turn may continue, and the latest
 * asked for. Any other is read again from its body.
 */
export class PromptStore {
  readonly #pinned = new Map<Body, Prompt>();
  readonly #recent = new Map<Body, Prompt>();
  readonly #turnOf = new Map<Body, AnalysedTurn>();
  readonly #deltas = new DeltaEncoder<Body>();

  /** A body that came whole is kept as what it adds to an earlier one. */
  compact(body: Body): Body {
    return body.base ? body : this.#deltas.encode(body.slice(), (base, pieces) => Body.derive(base, pieces));
  }

  /** `continued` finds the turn that holds a stored conversation. */
  read(body: Body, context: PromptContext, continued: (id: string) => AnalysedTurn | null | undefined): Prompt {
    const prompt = readPrompt(body, context, body.base ? this.#held(body.base) : undefined, (id) => {
      const turn = continued(id);
      return turn?.shape ? { lists: this.#historyAfter(turn) } : null;
    });
    this.#remember(prompt);
    return prompt;
  }

  register(turn: AnalysedTurn): void {
    if (turn.shape) this.#turnOf.set(turn.body!, turn);
  }

  promptOf(turn: AnalysedTurn): Prompt | null {
    if (!turn.shape) return null;
    const missing: AnalysedTurn[] = [];
    for (let one: AnalysedTurn | null = turn; one?.shape && !this.#held(one.body!); one = one.continues)
      missing.push(one);
    // A turn is mostly shown beside the one that its body derives from, and with that one read it costs little.
    const base = missing.length === 1 && turn.body!.base ? this.#turnOf.get(turn.body!.base) : undefined;
    if (base && !base.continues && !this.#held(base.body!)) missing.push(base);
    for (const one of missing.reverse()) this.read(one.body!, one.shape!.context, () => one.continues);
    const prompt = this.#held(turn.body!)!;
    this.#remember(prompt);
    return prompt;
  }

  /** The prompts that are held anyway. */
  *held(): Generator<[AnalysedTurn, Prompt]> {
    for (const [body, prompt] of new Map([...this.#pinned, ...this.#recent])) {
      const turn = this.#turnOf.get(body);
      if (turn) yield [turn, prompt];
    }
  }

  pin(prompt: Prompt): void {
    this.#pinned.set(prompt.body, prompt);
  }

  unpin(body: Body | null): void {
    if (body && this.#pinned.delete(body) && !this.#recent.has(body)) body.release();
  }

  #held(body: Body): Prompt | undefined {
    return this.#pinned.get(body) ?? this.#recent.get(body);
  }

  #remember(prompt: Prompt): void {
    this.#recent.delete(prompt.body);
    this.#recent.set(prompt.body, prompt);
    if (this.#recent.size <= RECENT_PROMPTS) return;
    const [oldest] = this.#recent.keys();
    this.#recent.delete(oldest!);
    if (!this.#pinned.has(oldest!)) oldest!.release();
  }

  /** The conversation as the server holds it once `turn` is answered. */
  #historyAfter(turn: AnalysedTurn): PlacedList[] {
    const { lists, facts } = this.promptOf(turn)!;
    // OpenAI keeps only the conversation. Anthropic's threads keep the tools and the system prompt too.
    const kept = lists.filter(
      ({ path }) => turn.dialect === 'anthropic' || path === 'stored' || path === facts.conversationPath,
    );
    const reply = turn.output && Body.of(Buffer.concat([Buffer.from('{"input":'), turn.output, Buffer.from('}')]));
    const added = reply ? readPrompt(reply, turn.shape!.context, undefined, () => null).lists : [];
    return [
      {
        path: 'stored',
        single: false,
        starts: null,
        elements: [...kept, ...added].flatMap(({ elements }) => elements),
      },
    ];
  }
}
