import { PrefixCache } from '../cache/prefix-cache.js';
import { lostUsdOf } from '../cache/prices.js';
import type { Exchange, Usage } from '../exchange.js';
import type { Prompt } from '../prompts/prompt.js';
import type { Settings } from '../settings.js';
import type { Clock, Finding, Thread, Totals, Turn } from '../turn.js';
import type { AnalysedTurn } from './analysed-turn.js';
import { findSuspects } from './changes.js';
import { clockOf } from './clocks.js';
import { EngineMemory } from './engine-memory.js';
import { ExplicitCaches } from './explicit-caches.js';
import { Findings } from './findings.js';
import { Intake, type Observation } from './intake.js';
import { Lineage } from './lineage.js';
import { forecast, forecastLogged, type Forecast } from './measure.js';
import { dialectOf, replyOf } from './observe.js';
import { PromptStore } from './prompt-store.js';
import { Threads } from './threads.js';
import { addToTotals, NO_TOTALS } from './totals.js';
import { loggedChanges, strippedThinking } from './unseen-changes.js';
import { Vendors } from './vendors.js';
import { judge, leftBy, type Judgement } from './verdict.js';
import { warningsOf } from './warnings.js';

const NONE: readonly never[] = [];
const UNKNOWN: Judgement = { verdict: 'unknown', cause: null, culprit: null, reusable: 0 };

/** Takes the exchanges of one agent run as they come, and diagnoses each against those before it. */
export class Session {
  readonly turns: AnalysedTurn[] = [];
  totals: Totals = NO_TOTALS;
  readonly #cache = new PrefixCache();
  readonly #prompts = new PromptStore();
  readonly #lineage = new Lineage(this.#prompts);
  readonly #threads = new Threads();
  readonly #explicitCaches = new ExplicitCaches();
  readonly #engines = new EngineMemory();
  readonly #findings = new Findings(this.turns);
  readonly #vendors: Vendors;
  readonly #intake: Intake;
  /** The last failed turn, which the next may be a retry of. */
  #failed: AnalysedTurn | null = null;

  constructor(readonly settings: Settings = {}) {
    this.#vendors = new Vendors(settings);
    this.#intake = new Intake(this.#vendors, this.#lineage);
  }

  get threads(): readonly Thread[] {
    return this.#threads.all;
  }

  /** Null for an exchange that is no turn, and for a reply that another file has already given. */
  add(exchange: Exchange): AnalysedTurn | null {
    const dialect = dialectOf(exchange);
    if (this.#explicitCaches.take(exchange) || !dialect) return null;
    const reply = replyOf(exchange, dialect);
    if ((this.#lineage.named(reply.id)?.file ?? exchange.file) !== exchange.file) return null;
    return this.#accept(this.#intake.observe(exchange, dialect, reply), () => undefined);
  }

  /** Adds a request that has no reply, with the counters that the cache model gives it. For the stand-in provider. */
  answer(exchange: Exchange, replyId: string): AnalysedTurn | null {
    const dialect = dialectOf(exchange);
    if (!dialect) return null;
    const seen = this.#intake.observe(exchange, dialect, { id: replyId, toolCalls: [] });
    return this.#accept(seen, ({ footprint, hit }) => this.#cache.quote(footprint, hit));
  }

  /** Ranked by what fixing each would save. */
  findings(): Finding[] {
    return this.#findings.ranked();
  }

  clocks(): Clock[] {
    return this.threads.flatMap(({ head }) => {
      const turn = head && this.turns[head.index]!;
      if (!turn || Number.isNaN(turn.startedAt)) return [];
      const explicit = this.#explicitCaches.get(turn.explicitCache ?? undefined);
      return clockOf(turn, this.#cache.entriesOf(turn.index), explicit) ?? [];
    });
  }

  promptOf(turn: Turn): Prompt | null {
    return this.#prompts.promptOf(this.turns[turn.index]!);
  }

  #forecast({ exchange, prompt, vendor, model }: Observation, parent: AnalysedTurn | null): Forecast {
    const { startedAt, firstByteAt } = exchange;
    // A log's times are too coarse to show a race.
    const timing = { startedAt, availableAt: exchange.logged ? -Infinity : (firstByteAt ?? startedAt) };
    if (prompt) return forecast(prompt, parent, timing, this.#cache, this.#prompts);
    return forecastLogged(vendor.rules, parent, loggedChanges(exchange, model, parent), timing, this.#cache);
  }

  #accept(seen: Observation, simulate: (expected: Forecast) => Usage | undefined): AnalysedTurn {
    const { exchange, prompt, reply, identity, outcome, vendor } = seen;
    const { startedAt } = exchange;
    const index = this.turns.length;
    const parent = outcome === 'unreadable' ? null : this.#lineage.parentOf(prompt, identity, startedAt);
    const expected = this.#forecast(seen, parent);
    const usage = simulate(expected) ?? seen.usage;
    const measured = expected.settle(usage, (usage ?? reply.usage)?.prompt);
    const { footprint, shape } = measured;

    const explicitCache = prompt?.params.cachedContent?.shown ?? null;
    const explicit = this.#explicitCaches.get(explicitCache ?? undefined);
    const expiresAt = explicit?.expiresAt ?? (parent && this.#cache.entriesOf(parent.index).at(-1)?.expiresAt) ?? NaN;
    const expiredForMs = startedAt > expiresAt ? startedAt - expiresAt : null;
    const serverEdit = reply.serverEdit ?? (prompt && strippedThinking(prompt, parent));
    const evicted = outcome !== 'error' && this.#engines.evicted(this.settings.gateways?.[seen.host], index, footprint);
    const suspects = (): ReturnType<typeof findSuspects> =>
      prompt && parent?.shape ? findSuspects(this.#prompts.promptOf(parent)!, prompt) : [];
    const { verdict, cause, culprit, reusable } = usage
      ? judge({
          ...measured,
          usage,
          parent,
          purpose: identity.purpose,
          cache: this.#cache,
          expiredForMs,
          serverEdit,
          evicted,
          suspects,
        })
      : UNKNOWN;
    const changes = culprit && !measured.changes.includes(culprit) ? [culprit, ...measured.changes] : measured.changes;

    const left = leftBy(footprint, usage, explicitCache !== null);
    // The cache holds what the counters say, whatever the request asked for.
    const written = footprint.points.filter(({ tokens }) => (usage ? tokens <= left : outcome === 'complete'));
    const read = usage?.read ?? expected.hit.tokens;
    this.#cache.store(
      { ...footprint, points: written },
      { tokens: read, entry: expected.hit.tokens <= read ? expected.hit.entry : null },
    );

    const { rates, inputUsd, costUsd } = this.#vendors.bill(
      vendor,
      seen.host,
      seen.model,
      startedAt,
      reply,
      seen.billed,
      footprint.tokens,
    );
    const resent = Math.min(
      reusable,
      footprint.tokens,
      culprit && shape ? (measured.unbrokenLink?.tokens ?? Infinity) : Infinity,
    );
    const lostTokens = verdict === 'miss' ? Math.max(0, resent - read) : 0;
    const prewarm = Boolean(exchange.keepWarm ?? prompt?.facts.prewarm);
    const failed = this.#failed;
    const retry = failed !== null && failed.parent === parent && failed.shape?.lastHash === shape?.lastHash;
    const turn: AnalysedTurn = {
      index,
      file: exchange.file,
      entry: exchange.entry,
      url: exchange.url,
      dialect: seen.dialect,
      provider: vendor.provider,
      model: seen.model,
      body: seen.body,
      fidelity: !seen.body ? 'none' : exchange.rebuilt ? 'rebuilt' : 'exact',
      parent,
      thread: this.#threads.threadFor(parent, identity, prompt, retry),
      outcome,
      problem: seen.problem,
      retry,
      prewarm,
      replyId: reply.id ?? null,
      callSite: exchange.callSite ?? null,
      startedAt,
      firstByteAt: exchange.firstByteAt,
      endedAt: exchange.endedAt,
      gapMs:
        parent && !Number.isNaN(startedAt - parent.startedAt)
          ? Math.max(0, startedAt - (parent.endedAt ?? parent.startedAt))
          : null,
      expiredForMs,
      usage,
      rawUsage: reply.rawUsage ?? null,
      diagnosis: reply.diagnosis ?? null,
      toolCalls: prewarm && parent ? parent.toolCalls : (exchange.logged?.toolCalls ?? reply.toolCalls),
      tokens: footprint.tokens,
      layers: measured.layers,
      breakpoints: prompt && vendor.rules.writes !== 'prefix' ? footprint.points : NONE,
      predictedRead:
        explicitCache !== null
          ? (explicit?.tokens ?? parent?.left ?? null)
          : (prompt ?? parent)
            ? expected.hit.tokens
            : null,
      reusable,
      verdict,
      cause,
      changes: changes.length > 0 ? changes : NONE,
      change: culprit ?? changes[0] ?? null,
      warnings: prompt ? warningsOf(prompt, footprint, measured.layers, parent, usage) : NONE,
      lostTokens,
      costUsd,
      inputUsd,
      lostUsd: rates && usage ? lostUsdOf(lostTokens, usage, rates) : null,
      identity,
      shape: shape && { ...shape, context: seen.context! },
      footprint,
      unbrokenLink: measured.unbrokenLink,
      left,
      summed: reply.summed === true && !reply.lastRound,
      rates,
      callIds:
        prewarm && parent
          ? parent.callIds
          : reply.toolCalls.length > 0
            ? reply.toolCalls.flatMap(({ id }) => id ?? [])
            : NONE,
      output: reply.output?.length ? Buffer.from(JSON.stringify(reply.output)) : null,
      continues: this.#lineage.named(prompt?.facts.continues) ?? null,
      serverEdit,
      explicitCache,
    };

    this.turns.push(turn);
    this.#prompts.register(turn);
    this.#threads.add(turn);
    this.#lineage.add(turn, prompt);
    this.totals = addToTotals(this.totals, turn);
    if (outcome !== 'complete' || retry) this.#failed = outcome === 'complete' ? null : turn;
    return turn;
  }
}
