import { pointsOf } from '../cache/breakpoints.js';
import type { Footprint, Hit, Link, Point, PrefixCache } from '../cache/prefix-cache.js';
import type { CacheRules } from '../cache/rules.js';
import type { Usage } from '../exchange.js';
import type { LayerSpan } from '../prompt.js';
import { commonBlocks, type Prompt } from '../prompts/prompt.js';
import type { Change } from '../turn.js';
import type { AnalysedTurn, Landmark, Shape } from './analysed-turn.js';
import { differingParams, findChanges } from './changes.js';
import { layersOf } from './layers.js';
import type { PromptStore } from './prompt-store.js';
import { Scale } from './scale.js';

/** A request set against the cache, before its reply is looked at. */
export interface Forecast {
  footprint: Footprint;
  hit: Hit;
  /** The same request by its reported counters. */
  settle(usage: Usage | null, reportedTokens: number | undefined): Measured;
}

export interface Measured {
  footprint: Footprint;
  unbrokenLink: Link | null;
  changes: Change[];
  layers: LayerSpan[];
  shape: Omit<Shape, 'context'> | null;
}

export type Timing = Pick<Footprint, 'startedAt' | 'availableAt'>;

/** The tier that a reply reports overrules the one that was asked for. */
function withReportedTier(points: Point[], usage: Usage | null): Point[] {
  const [only, other] = usage?.writes ?? [];
  const ttlMs = other ? null : only?.ttlMs;
  return ttlMs ? points.map((point) => (point.tokens > usage!.read ? { ...point, ttlMs } : point)) : points;
}

/** The held prompt, other than the parent's, that shares the longest prefix, if that is over `blocks` long. */
function findKin(
  prompt: Prompt,
  prompts: PromptStore,
  parent: AnalysedTurn | null,
  blocks: number,
): { turn: AnalysedTurn; blocks: number } | null {
  let kin = null;
  for (const [turn, other] of prompts.held()) {
    if (turn === parent || turn.outcome === 'error') continue;
    let shared = commonBlocks(other, 0, prompt, 0);
    if (shared <= blocks) continue;
    for (const name of differingParams(other, prompt)) {
      const section = prompt.rules.voids[name];
      if (section) shared = Math.min(shared, prompt.startOf(section));
    }
    const better = !kin || shared > kin.blocks || (shared === kin.blocks && turn.index > kin.turn.index);
    if (shared > blocks && better) kin = { turn, blocks: shared };
  }
  return kin;
}

export function forecast(
  prompt: Prompt,
  parent: AnalysedTurn | null,
  timing: Timing,
  cache: PrefixCache,
  prompts: PromptStore,
): Forecast {
  const { rules, estimates, blocks } = prompt;
  const base = parent && prompts.promptOf(parent);
  // On a provider that writes only at markers, what lay behind the parent's last one was never cached.
  const cachedBlocks = (rules.writes !== 'prefix' && parent?.footprint.points.at(-1)?.position) || Infinity;
  const allChanges = base ? findChanges(base, prompt) : [];
  const changes = allChanges.filter((change) => change.baseBlock < cachedBlocks || change.section !== 'messages');
  const [first] = allChanges;
  const shared = base ? (first?.block ?? base.blocks.length) : 0;
  const kin = base && !first ? null : findKin(prompt, prompts, parent, shared);

  const relatives = [...(base ? [{ turn: parent, blocks: shared }] : []), ...(kin ? [kin] : [])];
  const pinKnown = (scale: Scale): Scale => {
    for (const { turn, blocks: count } of relatives) {
      if (turn.summed) continue;
      for (const { position, tokens } of cache.entriesOf(turn.index))
        if (position <= count) scale.pin(estimates[position]!, tokens);
      if (count === turn.shape!.end.position) scale.pin(estimates[count]!, turn.tokens);
    }
    return scale;
  };
  const guess = pinKnown(new Scale((parent ?? kin?.turn)?.shape?.ratio ?? 1));
  const links: Link[] = relatives.map(({ turn, blocks: position }) => ({
    turn: turn.index,
    position,
    shift: 0,
    tokens: guess.at(turn === parent && first ? first.atToken : estimates[position]!),
    blockTokens: guess.at(estimates[position]!),
  }));
  const guessedPoints = pointsOf(prompt, (position) => guess.at(estimates[position]!));
  if (parent && !base) links.push(linkToLogged(parent, guessedPoints.at(-1)?.position ?? 0));
  const footprint = { rules, ...timing, tokens: guess.at(prompt.tokens), output: 0, points: guessedPoints, links };
  const hit = cache.lookUp(footprint);

  function settle(usage: Usage | null, reportedTokens: number | undefined): Measured {
    const tokens = reportedTokens ?? footprint.tokens;
    const cached = usage ? usage.read + (usage.write ?? 0) : 0;
    const assumeMarker = guessedPoints.length === 0 && cached > 0;
    const asked = assumeMarker ? pointsOf(prompt, () => 0, true) : guessedPoints;
    // The provider ends a prompt with a few tokens of its own, behind the last block.
    const scale = new Scale(1).pin(prompt.tokens + (rules.writes === 'prefix' ? 0 : 1), tokens);
    if (usage && rules.writes !== 'prefix') pinCounters(scale, usage, asked, estimates, hit);
    pinKnown(scale);
    const tokensAt = (position: number): number => scale.at(estimates[position]!);
    const landmark = (position: number): Landmark => ({ position, tokens: tokensAt(position) });
    const points = withReportedTier(
      asked.map((point) => ({ ...point, tokens: tokensAt(point.position) })),
      usage,
    );
    const shift = allChanges.reduce((sum, change) => sum + change.blockCount - change.baseBlockCount, 0);
    const firstResult = blocks.findIndex(({ type }) => type === 'tool_result');
    return {
      footprint: { ...footprint, tokens, output: usage?.output ?? 0, points },
      unbrokenLink: base
        ? {
            turn: parent.index,
            position: base.blocks.length,
            shift,
            tokens: tokensAt(Math.max(0, Math.min(blocks.length, base.blocks.length + shift))),
          }
        : parent && links[0]!,
      changes: changes.map((change) => ({ ...change, atToken: scale.at(change.atToken) })),
      layers: layersOf(
        prompt,
        scale,
        tokens,
        changes,
        parent ? inheritedContext(parent, prompt, scale) : (kin?.blocks ?? 0),
      ),
      shape: {
        toolsEnd: landmark(prompt.toolsEnd),
        systemEnd: landmark(prompt.messagesStart),
        beforeResults: landmark(firstResult < 0 ? blocks.length : firstResult),
        end: { position: blocks.length, tokens },
        lastHash: blocks.at(-1)?.hash,
        ratio: prompt.tokens > 0 && tokens > 0 ? tokens / prompt.tokens : 1,
      },
    };
  }
  return { footprint, hit, settle };
}

/** How many blocks lie in front of the parent's first turn message. */
function inheritedContext({ layers }: AnalysedTurn, { estimates }: Prompt, scale: Scale): number {
  if (!layers.some(({ layer }) => layer === 2)) return 0;
  const context = layers
    .slice(
      0,
      layers.findIndex(({ layer }) => layer === 4),
    )
    .reduce((sum, { tokens }) => sum + tokens, 0);
  return estimates.findIndex((estimate) => scale.at(estimate) >= context * 0.98);
}

/** Counters say exactly how many tokens lie in front of the last marker, the last long-lived one, and the hit. */
function pinCounters(
  scale: Scale,
  { read, write, writes }: Usage,
  points: readonly Point[],
  estimates: readonly number[],
  hit: Hit,
): void {
  const last = points.at(-1);
  if (last && write !== null && (write > 0 || Math.abs(scale.at(estimates[last.position]!) - read) < read / 2)) {
    scale.pin(estimates[last.position]!, read + write);
  }
  const longest = (writes?.length ?? 0) > 1 ? writes!.reduce((a, b) => (a.ttlMs! > b.ttlMs! ? a : b)) : undefined;
  const lastLong = points.findLast(({ ttlMs }) => ttlMs === longest?.ttlMs);
  if (lastLong) scale.pin(estimates[lastLong.position]!, read + longest!.tokens);

  const places = [...(hit.entry ? [hit.entry.position] : []), ...points.map(({ position }) => position)];
  const error = (position: number): number =>
    position === hit.entry?.position && hit.tokens === read ? 0 : Math.abs(scale.at(estimates[position] ?? 0) - read);
  const [nearest] = places.sort((a, b) => error(a) - error(b));
  if (nearest === undefined || error(nearest) >= read / 3 || estimates[nearest] === undefined) return;
  scale.pin(estimates[nearest], read);
  // Until now the entry's size was an estimate.
  if (nearest === hit.entry?.position) hit.entry.tokens = read;
}

function linkToLogged(parent: AnalysedTurn, position: number): Link {
  const top = parent.footprint.points.at(-1)?.position ?? position;
  return { turn: parent.index, position: top, shift: position - top, tokens: parent.tokens };
}

/** A log without bodies has no blocks, so a prompt is two positions: its long-lived part and its end. */
const [LONG_LIVED, END] = [1, 2];

/** The same for a request known only by its counters. `changes` are those that its log speaks of. */
export function forecastLogged(
  rules: CacheRules,
  parent: AnalysedTurn | null,
  changes: Change[],
  timing: Timing,
  cache: PrefixCache,
): Forecast {
  const unbrokenLink = parent && linkToLogged(parent, END);
  const links = unbrokenLink && changes.length === 0 ? [unbrokenLink] : [];
  const inherited = parent?.footprint.points.at(-1)?.ttlMs;
  const end = {
    position: END,
    reach: 0,
    tokens: parent?.tokens ?? 0,
    ttlMs: parent?.footprint.rules === rules && inherited ? inherited : rules.ttlMs,
  };
  const footprint = { rules, ...timing, tokens: end.tokens + 1, output: 0, points: [end], links };

  function settle(usage: Usage | null, tokens = parent?.tokens ?? 0): Measured {
    const cached =
      usage?.write == null || (rules.writes !== 'markers' && usage.write === 0) ? tokens : usage.read + usage.write;
    const [short, long] = usage?.writes?.toSorted((a, b) => a.ttlMs! - b.ttlMs!) ?? [];
    const points = [{ ...end, tokens: cached, ttlMs: short?.ttlMs ?? end.ttlMs }];
    if (long) points.unshift({ position: LONG_LIVED, reach: 0, tokens: usage!.read + long.tokens, ttlMs: long.ttlMs! });
    const settled = { ...footprint, tokens, output: usage?.output ?? 0, points };
    return { footprint: settled, unbrokenLink, changes, layers: [{ layer: 4, tokens }], shape: null };
  }
  return { footprint, hit: cache.lookUp(footprint), settle };
}
