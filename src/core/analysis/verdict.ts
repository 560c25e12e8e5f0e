import type { Footprint, PrefixCache } from '../cache/prefix-cache.js';
import type { Usage } from '../exchange.js';
import type { Cause, Change, Verdict } from '../turn.js';
import type { AnalysedTurn } from './analysed-turn.js';
import type { Measured } from './forecast.js';

export interface Case {
  measured: Measured;
  usage: Usage;
  parent: AnalysedTurn | null;
  /** It asks for the summary that a compaction will start from. */
  compacts: () => boolean;
  /** Still as it was before this turn. */
  cache: PrefixCache;
  expiredForMs: number | null;
  serverEdit: string | null;
  /** A model of the engine's memory says that it had no room for this prefix. */
  evicted: boolean;
  suspects: () => Change[];
}

export interface Judgement {
  verdict: Verdict;
  cause: Cause | null;
  /** The change at fault. */
  culprit: Change | null;
  reusable: number;
}

/** Estimates of where a change lies, or of a marker's size, can be this far out. */
const ESTIMATE_MARGIN = 1.25;
/** An engine reads a token or two of any prompt, which is no hit. */
const TRIVIAL_READ = 16;
/** At most this many of the provider's own tokens follow the last block. */
const CLOSING_TOKENS = 16;

/** What a turn leaves for its child. */
export function leftBy({ rules, tokens, points }: Footprint, usage: Usage | null, explicitCache: boolean): number {
  if (!usage) return 0;
  if (explicitCache) return usage.read;
  if (rules.writes === 'prefix') return tokens >= rules.minimumTokens || usage.read > 0 ? tokens : 0;
  if (usage.write || (usage.write === 0 && rules.writes === 'markers')) return usage.read + usage.write;
  // With no counter of writes, the provider's closing tokens cannot be told from those that it cached.
  const marked = Math.min(points.at(-1)?.tokens ?? 0, rules.writes === 'markers' ? tokens - CLOSING_TOKENS : tokens);
  return marked >= rules.minimumTokens ? Math.max(marked, usage.read) : usage.read;
}

/** The first change that the read did not get past. */
function culpritOf(
  { changes, footprint: { rules }, shape }: Measured,
  read: number,
  reusable: number,
): Change | undefined {
  const readable = reusable - (reusable % rules.step) - (rules.engine ? 1 : 0);
  if (read >= readable) return undefined;
  if (!shape) return changes[0];
  if (reusable - read <= rules.tolerance)
    return changes.find(({ atToken }) => atToken < readable && read <= atToken * 1.1 + TRIVIAL_READ);
  // Another conversation may have kept the tools and the system prompt warm, so reading those proves nothing.
  const culprit = changes.find(
    ({ atToken }) => read <= Math.max(atToken, shape.systemEnd.tokens) * ESTIMATE_MARGIN + 256,
  );
  // An automatic cache keeps all in front of a change, so a late message cannot explain an early stop. Where tools
  // and the system prompt are rendered is up to the provider.
  const tooLate =
    culprit?.section === 'messages' &&
    rules.writes === 'prefix' &&
    4 * (reusable - culprit.atToken) < reusable - read - rules.tolerance;
  return tooLate ? undefined : culprit;
}

/** Why a prefix that did not change was not read. */
function causeWithoutChange(found: Case): Cause | undefined {
  const { parent, cache } = found;
  const { footprint, shape } = found.measured;
  if (found.serverEdit) return 'server-edit';
  if (footprint.startedAt < parent!.footprint.availableAt) return 'fan-out';
  const top = cache.entriesOf(parent!.index).at(-1);
  if (footprint.rules.writes === 'prefix' || !shape || !parent!.shape || !top) return undefined;
  const above = footprint.points.filter(({ position }) => position >= top.position);
  if (footprint.points.length === 0) return 'no-breakpoint';
  if (above.length === 0) return found.compacts() ? 'compaction' : 'breakpoint-misplaced';
  return above.every(({ reach }) => reach > top.position) ? 'lookback' : undefined;
}

function judgeAgainstParent(found: Case, reusable: number): Judgement {
  const { measured, usage, expiredForMs } = found;
  const { rules } = measured.footprint;
  const culprit = culpritOf(measured, usage.read, reusable) ?? null;
  if (!culprit && reusable - usage.read <= rules.tolerance) return { verdict: 'hit', cause: null, culprit, reusable };

  const miss = (cause: Cause, change: Change | null = null): Judgement => ({
    verdict: 'miss',
    cause,
    culprit: change,
    reusable,
  });
  // Past a mere floor the entry may have lived on, and a read up to the change shows that it did.
  const outlived = rules.promise !== 'exact' && culprit && usage.read > 0 && 2 * usage.read >= culprit.atToken;
  if (expiredForMs !== null && !outlived) return miss('expired');
  if (culprit) return miss(culprit.kind, culprit);
  const cause = causeWithoutChange(found);
  if (cause) return miss(cause);
  const [suspect] = found.suspects();
  return suspect ? miss(suspect.kind, suspect) : miss(found.evicted ? 'evicted' : 'unexplained');
}

/** Nothing was left for it. That is a miss only where something should have been. */
function judgeWithNothingLeft({ measured: { footprint, shape }, usage, parent, cache }: Case): Judgement {
  const { rules, points, links, startedAt } = footprint;
  const judged = (verdict: Verdict, cause: Cause | null = null, reusable = 0): Judgement => ({
    verdict,
    cause,
    culprit: null,
    reusable,
  });

  const unready = cache.lookUp(footprint, true);
  const raced =
    unready.entry !== null &&
    startedAt < unready.entry.availableAt &&
    unready.tokens > usage.read * ESTIMATE_MARGIN + rules.tolerance;
  if (raced) return judged('miss', 'fan-out', unready.tokens);
  if (usage.read > TRIVIAL_READ) return judged('hit');

  const marked = points.at(-1)?.tokens ?? 0;
  const tooShort =
    !usage.write &&
    (usage.prompt < rules.minimumTokens ||
      (marked > 0 && marked < rules.minimumTokens * ESTIMATE_MARGIN && rules.writes === 'markers'));
  const cold = judged('cold', tooShort && usage.prompt > 0 ? 'below-minimum' : null);
  if (rules.writes === 'prefix' || !shape || (parent && !parent.usage)) return cold;

  const longest = links.reduce((a, b) => (b.tokens > a.tokens ? b : a), { tokens: 0, position: 0 });
  const stable = Math.min(longest.tokens, usage.prompt);
  if (stable < rules.minimumTokens * (parent ? 1 : ESTIMATE_MARGIN)) return cold;
  if (points.length === 0 || parent?.footprint.points.length === 0) return judged('miss', 'no-breakpoint', stable);
  if (!parent) {
    // A sub-agent that shares only some tools is new. A sibling with the same instructions should not have been.
    const unmarked = longest.position >= shape.systemEnd.position && points[0]!.position > longest.position;
    return unmarked && rules.writes === 'markers' && unready.tokens === 0
      ? judged('miss', 'breakpoint-misplaced', stable)
      : cold;
  }
  if (usage.write) return cold;
  if (tooShort) return marked < stable / ESTIMATE_MARGIN ? judged('miss', 'breakpoint-misplaced', stable) : cold;
  return parent.cause === 'below-minimum' ? cold : judged('miss', 'unexplained', Math.min(stable, marked));
}

/** Counters decide the verdict; bytes, clocks and markers only explain it. */
export function judge(found: Case): Judgement {
  const { parent, usage } = found;
  if (!parent || parent.left === 0) return judgeWithNothingLeft(found);
  const { changes, shape } = found.measured;
  if (changes.length > 0) return judgeAgainstParent(found, parent.left);
  // Summed counters overstate what the parent left, so any read counts as all of it.
  const overstated = parent.summed && usage.read > 0 && found.expiredForMs === null;
  return judgeAgainstParent(found, Math.min(parent.left, overstated ? usage.read : shape ? usage.prompt : Infinity));
}
