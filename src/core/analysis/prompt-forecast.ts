import { pointsOf } from '../cache/breakpoints.js';
import type { Footprint, Hit, Link, Point, PrefixCache } from '../cache/prefix-cache.js';
import type { Usage } from '../exchange.js';
import type { Prompt } from '../prompts/prompt.js';
import type { PromptContext } from '../prompts/read-prompt.js';
import type { Change } from '../turn.js';
import type { AnalysedTurn, Landmark, Shape } from './analysed-turn.js';
import { findChanges } from './changes.js';
import { pinCounters } from './counter-pins.js';
import type { Forecast, Measured, Timing } from './forecast.js';
import { layersOf } from './layers.js';
import { linkToLogged } from './logged-forecast.js';
import type { PromptStore } from './prompt-store.js';
import { findKin, type Relative } from './relatives.js';
import { Scale } from './scale.js';

/** The tier that a reply reports overrules the one that was asked for. */
function withReportedTier(points: Point[], usage: Usage | null): Point[] {
  const [only, other] = usage?.writes ?? [];
  const ttlMs = other ? null : only?.ttlMs;
  return ttlMs ? points.map((point) => (point.tokens > usage!.read ? { ...point, ttlMs } : point)) : points;
}

/** For a request with a readable body. */
export class PromptForecast implements Forecast {
  readonly footprint: Footprint;
  readonly hit: Hit;
  /** The parent's prompt, where it has one. */
  readonly #base: Prompt | null;
  /** Every difference from it, cached or not. */
  readonly #changes: Change[];
  readonly #kin: Relative | null;
  readonly #relatives: Relative[];

  constructor(
    private readonly prompt: Prompt,
    private readonly context: PromptContext,
    private readonly parent: AnalysedTurn | null,
    { startedAt, availableAt }: Timing,
    private readonly cache: PrefixCache,
    prompts: PromptStore,
  ) {
    const { rules } = prompt;
    const base = (this.#base = parent && prompts.promptOf(parent));
    this.#changes = base ? findChanges(base, prompt) : [];
    const [first] = this.#changes;
    const shared = first?.block ?? base?.blocks.length ?? 0;
    const kin = (this.#kin = base && !first ? null : findKin(prompt, prompts, parent, shared));
    this.#relatives = [...(base ? [{ turn: parent, blocks: shared }] : []), ...(kin ? [kin] : [])];

    const guess = this.#pinRelatives(new Scale((parent ?? kin?.turn)?.shape?.ratio ?? 1));
    const links: Link[] = this.#relatives.map(({ turn, blocks: position }) => ({
      turn: turn.index,
      position,
      shift: 0,
      tokens: guess.at(turn === parent && first ? first.atToken : prompt.estimateAt(position)),
      blockTokens: guess.at(prompt.estimateAt(position)),
    }));
    const points = pointsOf(prompt, (position) => guess.at(prompt.estimateAt(position)));
    if (parent && !base) links.push(linkToLogged(parent, points.at(-1)?.position ?? 0));
    this.footprint = { rules, startedAt, availableAt, tokens: guess.at(prompt.tokens), output: 0, points, links };
    this.hit = cache.lookUp(this.footprint);
  }

  settle(usage: Usage | null, tokens = this.footprint.tokens): Measured {
    const { prompt } = this;
    const { rules, startedAt, availableAt, links } = this.footprint;
    // Where nothing was marked and yet something is cached, a gateway has added a marker.
    const markedOnTheWay = this.footprint.points.length === 0 && usage && usage.read + (usage.write ?? 0) > 0;
    const asked = markedOnTheWay ? pointsOf(prompt, () => 0, true) : this.footprint.points;
    // The provider ends a prompt with a few tokens of its own, behind the last block.
    const scale = new Scale(1).pin(prompt.tokens + (rules.writes === 'prefix' ? 0 : 1), tokens);
    if (usage && rules.writes !== 'prefix') pinCounters(scale, usage, asked, prompt, this.hit);
    this.#pinRelatives(scale);

    const tokensAt = (position: number): number => scale.at(prompt.estimateAt(position));
    const placed = asked.map(({ position, ttlMs, reach }) => ({ position, tokens: tokensAt(position), ttlMs, reach }));
    const points = withReportedTier(placed, usage);
    const changes = this.#cachedChanges();
    const shape = this.#shape(tokens, tokensAt);
    return {
      footprint: { rules, startedAt, availableAt, tokens, output: usage?.output ?? 0, points, links },
      unbrokenLink: this.#unbrokenLink(tokensAt),
      changes: changes.map((change) => ({ ...change, atToken: scale.at(change.atToken) })),
      layers: layersOf(prompt, scale, tokens, changes, shape.commonOpening),
      shape,
    };
  }

  /** Earlier counters give the true size of each prefix that this prompt shares. */
  #pinRelatives(scale: Scale): Scale {
    const { prompt } = this;
    for (const { turn, blocks } of this.#relatives) {
      if (turn.summed) continue;
      for (const { position, tokens } of this.cache.entriesOf(turn.index)) {
        if (position <= blocks) scale.pin(prompt.estimateAt(position), tokens);
      }
      if (blocks === turn.shape!.end.position) scale.pin(prompt.estimateAt(blocks), turn.tokens);
    }
    return scale;
  }

  /** On a provider that writes only at markers, what lay behind the parent's last one was never cached. */
  #cachedChanges(): Change[] {
    const lastMarker = this.prompt.rules.writes !== 'prefix' && this.parent?.footprint.points.at(-1)?.position;
    return this.#changes.filter(
      ({ baseBlock, section }) => section !== 'messages' || baseBlock < (lastMarker || Infinity),
    );
  }

  #unbrokenLink(tokensAt: (position: number) => number): Link | null {
    if (!this.#base) return this.parent && this.footprint.links.at(-1)!;
    const position = this.#base.blocks.length;
    const shift = this.#changes.reduce((sum, change) => sum + change.blockCount - change.baseBlockCount, 0);
    const here = Math.max(0, Math.min(this.prompt.blocks.length, position + shift));
    return { turn: this.parent!.index, position, shift, tokens: tokensAt(here) };
  }

  #shape(tokens: number, tokensAt: (position: number) => number): Shape {
    const { prompt, parent, context } = this;
    const { blocks } = prompt;
    const landmark = (position: number): Landmark => ({ position, tokens: tokensAt(position) });
    const firstResult = blocks.findIndex(({ type }) => type === 'tool_result');
    return {
      context,
      toolsEnd: landmark(prompt.toolsEnd),
      systemEnd: landmark(prompt.messagesStart),
      beforeResults: landmark(firstResult < 0 ? blocks.length : firstResult),
      end: { position: blocks.length, tokens },
      commonOpening: parent ? (parent.shape?.commonOpening ?? 0) : (this.#kin?.blocks ?? 0),
      lastHash: blocks.at(-1)?.hash,
      ratio: prompt.tokens > 0 && tokens > 0 ? tokens / prompt.tokens : 1,
    };
  }
}
