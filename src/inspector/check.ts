import type { Session } from '../core/analysis/session.js';
import { formatCount, formatShare, formatUsd, plural } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import type { Cause, Finding } from '../core/turn.js';

/** The agent's code cannot prevent these, so counting them would fail a build at random. */
const PROVIDER_CAUSES: readonly Cause[] = ['unexplained', 'evicted', 'server-edit'];

/** Lets a cause pass, everywhere or at and beneath one JSON path. */
export interface Allowance {
  cause: Cause;
  path: string | null;
}

export interface Limits {
  /** 0 where neither this nor `maxLostUsd` is given. */
  maxMisses?: number;
  maxLostUsd?: number;
  /** In percent. */
  minRead?: number;
  allow?: readonly Allowance[];
  /** Count the misses that are the provider's doing too. */
  strict?: boolean;
}

export type Standing = 'counted' | 'allowed' | 'deliberate' | 'not avoidable';

export interface CheckResult {
  turns: number;
  /** Turns without counters, which cannot be judged. */
  unjudged: number;
  /** Turns that continue another. Without one, nothing could have missed. */
  continued: number;
  readShare: number | null;
  /** Over the findings that count. */
  misses: number;
  lostUsd: number | null;
  /** The limits that were passed, as sentences. None means success. */
  failures: string[];
  /** Ranked, for each session. */
  findings: { finding: Finding; standing: Standing }[][];
}

function standingOf({ cause, path, deliberate, turns }: Finding, { allow = [], strict }: Limits): Standing {
  const covers = (one: Allowance): boolean =>
    one.cause === cause && (one.path === null || ['.', '['].some((step) => `${path}.`.startsWith(one.path + step)));
  if (deliberate) return 'deliberate';
  if (allow.some(covers)) return 'allowed';
  const missed = turns.some((turn) => turn.verdict === 'miss');
  return missed && (strict || !PROVIDER_CAUSES.includes(cause)) ? 'counted' : 'not avoidable';
}

/** Holds sessions, taken together, against limits. Throws where they give nothing to judge by. */
export function checkSessions(sessions: readonly Session[], limits: Limits): CheckResult {
  const turns = sessions.flatMap((session) => session.turns);
  const judged = turns.filter((turn) => turn.usage);
  if (turns.length === 0)
    throw new InputError('No model request was seen, so nothing was checked. `warmtrace doctor` may say why.');
  if (judged.length === 0) {
    const problem = turns.find((turn) => turn.problem)?.problem;
    const why = problem
      ? `The first that failed: ${problem}`
      : 'A Chat Completions stream needs stream_options.include_usage.';
    throw new InputError(
      `No reply to the ${plural(turns.length, 'request')} held token counters, so nothing was checked. ${why}`,
    );
  }
  const findings = sessions.map((session) =>
    session.findings().map((finding) => ({ finding, standing: standingOf(finding, limits) })),
  );
  const counted = findings.flat().flatMap(({ finding, standing }) => (standing === 'counted' ? finding.turns : []));
  const missed = [...new Set(counted)].filter((turn) => turn.verdict === 'miss');
  const unpriced = missed.find((turn) => turn.lostUsd === null);
  const lostUsd = unpriced ? null : missed.reduce((sum, turn) => sum + turn.lostUsd!, 0);
  const prompt = sessions.reduce((sum, { totals }) => sum + totals.prompt, 0);
  const readShare = prompt === 0 ? null : sessions.reduce((sum, { totals }) => sum + totals.read, 0) / prompt;

  const { maxLostUsd, maxMisses = maxLostUsd === undefined ? 0 : Infinity, minRead = 0 } = limits;
  if (unpriced && maxLostUsd !== undefined) {
    throw new InputError(
      `${unpriced.model} has no known price, so a limit in dollars cannot be checked. Give its price with --settings.`,
    );
  }
  const failures = [
    missed.length > maxMisses &&
      `${plural(missed.length, 'avoidable miss', 'avoidable misses')}; the limit is ${formatCount(maxMisses)}.`,
    lostUsd! > (maxLostUsd ?? Infinity) &&
      `${formatUsd(lostUsd)} lost to avoidable misses; the limit is ${formatUsd(maxLostUsd!)}.`,
    (readShare ?? 0) * 100 < minRead &&
      `${formatShare(Math.floor((readShare ?? 0) * 100) / 100)} read from cache; the minimum is ${minRead}%.`,
  ].filter((failure) => failure !== false);
  return {
    turns: turns.length,
    unjudged: turns.length - judged.length,
    continued: turns.filter((turn) => turn.parent).length,
    readShare,
    misses: missed.length,
    lostUsd,
    failures,
    findings,
  };
}
