import { PrefixCache, type Hit } from '../cache/prefix-cache.js';
import type { Exchange, Usage } from '../exchange.js';
import type { Prompt } from '../prompts/prompt.js';
import type { Settings } from '../settings.js';
import type { Change, Clock, Finding, Thread, Totals, Turn } from '../turn.js';
import type { AnalysedTurn } from './analysed-turn.js';
import { findSuspects } from './changes.js';
import { clockOf } from './clocks.js';
import { EngineMemory } from './engine-memory.js';
import { ExplicitCaches } from './explicit-caches.js';
import { Findings } from './findings.js';
import type { Forecast } from './forecast.js';
import { Intake, type Observation } from './intake.js';
import { Lineage } from './lineage.js';
import { forecastLogged } from './logged-forecast.js';
import { makeTurn, type Assessment } from './make-turn.js';
import { asksForSummary } from './message-changes.js';
import { dialectOf, replyOf } from './observe.js';
import { PromptForecast } from './prompt-forecast.js';
import { PromptStore } from './prompt-store.js';
import { Threads } from './threads.js';
import { addToTotals, NO_TOTALS } from './totals.js';
import { loggedChanges, strippedThinking } from './unseen-changes.js';
import { Vendors } from './vendors.js';
import { judge, leftBy, type Judgement } from './verdict.js';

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
    return this.#accept(this.#intake.observe(exchange, dialect, reply), false);
  }

  /** Adds a request that has no reply, with the counters that the cache model gives it. For the stand-in provider. */
  answer(exchange: Exchange, replyId: string): AnalysedTurn | null {
    const dialect = dialectOf(exchange);
    if (!dialect) return null;
    return this.#accept(this.#intake.observe(exchange, dialect, { id: replyId, toolCalls: [] }), true);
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

  #parentOf({ exchange, prompt, identity, outcome }: Observation): AnalysedTurn | null {
    if (outcome === 'unreadable') return null;
    const previous = exchange.followsPrevious ? this.turns.at(-1) : undefined;
    return previous?.shape ? previous : this.#lineage.parentOf(prompt, identity, exchange.startedAt);
  }

  #forecast({ exchange, prompt, context, vendor, model }: Observation, parent: AnalysedTurn | null): Forecast {
    const { startedAt, firstByteAt } = exchange;
    // A log's times are too coarse to show a race, and a HAR gives a start in whole milliseconds.
    const timing = { startedAt, availableAt: exchange.logged ? -Infinity : Math.floor(firstByteAt ?? startedAt) };
    if (prompt) return new PromptForecast(prompt, context!, parent, timing, this.#cache, this.#prompts);
    return forecastLogged(vendor.rules, parent, loggedChanges(exchange, model, parent), timing, this.#cache);
  }

  #assess(seen: Observation, parent: AnalysedTurn | null, expected: Forecast, usage: Usage | null): Assessment {
    const { exchange, prompt, reply } = seen;
    const measured = expected.settle(usage, (usage ?? reply.usage)?.prompt);
    const explicitCache = prompt?.params.cachedContent?.shown ?? null;
    const explicit = this.#explicitCaches.get(explicitCache ?? undefined);
    const expiresAt = explicit?.expiresAt ?? (parent && this.#cache.entriesOf(parent.index).at(-1)?.expiresAt) ?? NaN;
    const expiredForMs = exchange.startedAt > expiresAt ? exchange.startedAt - expiresAt : null;
    const serverEdit = reply.serverEdit ?? (prompt && strippedThinking(prompt, parent));
    const gateway = this.settings.gateways?.[seen.host];
    const evicted = seen.outcome !== 'error' && this.#engines.evicted(gateway, this.turns.length, measured.footprint);
    const suspects = (): Change[] => (prompt && parent?.shape ? findSuspects(this.promptOf(parent)!, prompt) : []);
    const compacts = (): boolean => seen.identity.purpose === 'compaction' || asksForSummary(prompt!);
    const judgement = usage
      ? judge({ measured, usage, parent, compacts, cache: this.#cache, expiredForMs, serverEdit, evicted, suspects })
      : UNKNOWN;
    const modelled = (prompt ?? parent) ? expected.hit.tokens : null;
    const predictedRead = explicitCache === null ? modelled : (explicit?.tokens ?? parent?.left ?? null);
    const left = leftBy(measured.footprint, usage, explicitCache !== null);
    return { usage, measured, judgement, predictedRead, expiredForMs, serverEdit, explicitCache, left };
  }

  /** The cache holds what the counters say, whatever the request asked for. */
  #store({ usage, left, footprint, outcome }: AnalysedTurn, { tokens: predicted, entry }: Hit): void {
    const points = footprint.points.filter(({ tokens }) => (usage ? tokens <= left : outcome === 'complete'));
    const read = usage?.read ?? predicted;
    const written = points.length === footprint.points.length ? footprint : { ...footprint, points };
    this.#cache.store(written, { tokens: read, entry: predicted <= read ? entry : null });
  }

  #accept(seen: Observation, simulated: boolean): AnalysedTurn {
    const { prompt, outcome } = seen;
    const parent = this.#parentOf(seen);
    const expected = this.#forecast(seen, parent);
    const usage = simulated ? this.#cache.quote(expected.footprint, expected.hit) : seen.usage;
    const assessment = this.#assess(seen, parent, expected, usage);
    const failed = this.#failed;
    const retry = failed?.parent === parent && failed.shape?.lastHash === assessment.measured.shape?.lastHash;
    const thread = this.#threads.threadFor(parent, seen.identity, prompt, retry);
    const continues = this.#lineage.named(prompt?.facts.continues) ?? null;
    const bill = this.#vendors.bill(seen, assessment.measured.footprint.tokens);
    const turn = makeTurn(seen, { index: this.turns.length, parent, continues, thread, retry }, assessment, bill);

    this.#store(turn, expected.hit);
    this.turns.push(turn);
    this.#prompts.register(turn);
    this.#threads.add(turn);
    this.#lineage.add(turn, prompt);
    this.totals = addToTotals(this.totals, turn);
    if (outcome !== 'complete' || retry) this.#failed = outcome === 'complete' ? null : turn;
    return turn;
  }
}
