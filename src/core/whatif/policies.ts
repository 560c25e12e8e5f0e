import type { AnalysedTurn } from '../analysis/analysed-turn.js';
import type { Scenario } from '../analysis/replay.js';
import { formatDuration, plural } from '../format.js';
import type { Finding } from '../turn.js';
import type { WhatIf } from './answers.js';

import { BEFORE_RESULTS, bestPlacement, END, markedAt, SYSTEM } from './markers.js';
import { burden, cheapest, type Outcome, outcomeOf } from './outcome.js';
import { keptWarm, NO_CACHING, onTier, STAGGERED, type Tier, without } from './scenarios.js';

export interface Tried {
  id: string;
  title: string;
  detail: string;
  outcome: Outcome;
  /** It knows the length of each gap beforehand, so nobody can follow it. */
  hindsight?: boolean;
}

export interface Subject {
  turns: readonly AnalysedTurn[];
  /** The newest turn of the thread with the most tokens. Its model's rules and prices stand for the session. */
  main: AnalysedTurn;
  /** Those with a known fix: neither deliberate nor unexplained. */
  findings: readonly Finding[];
  unexplained: readonly Finding[];
}

interface Policy {
  id: string;
  title: string;
  /** Why this session cannot answer it. */
  obstacle?: string | false;
  run(): Omit<Tried, 'id' | 'title'>;
}

const MOST_NAMED_FINDINGS = 3;
const TIERS: Tier[] = ['ttlMs', 'longTtlMs'];

function withFindingsFixed({ turns, findings }: Subject): Omit<Tried, 'id' | 'title'> {
  const titles = [...new Set(findings.map(({ title }) => title))];
  const more = titles.length - MOST_NAMED_FINDINGS;
  const names = `${titles.slice(0, MOST_NAMED_FINDINGS).join('; ')}${more > 0 ? `; and ${more} more` : ''}.`;
  const hindsight = findings.length > 0 && findings.every(({ cause }) => cause === 'expired');

  const sentences = [
    findings.length > 0 ? names : 'There is no finding with a known fix.',
    hindsight && 'With hindsight: only the gaps that are worth it are kept warm.',
  ];
  return { detail: sentences.filter(Boolean).join(' '), outcome: outcomeOf(turns, without(findings)), hindsight };
}

/** The simplest first, since of two that cost the same the earlier is recommended. */
function policiesFor(subject: Subject): Policy[] {
  const { turns, main } = subject;
  const { rules } = main.footprint;
  const asRan = outcomeOf(turns, {});
  const replayed = (detail: string, scenario: Scenario) => () => ({ detail, outcome: outcomeOf(turns, scenario) });
  const untimed = turns.every(({ startedAt }) => Number.isNaN(startedAt)) && 'The source has no times.';
  const bodiless = !turns.some(({ shape }) => shape) && 'The log keeps no request bodies.';
  const automatic = `On this model, ${rules.name} manages the cache by itself.`;
  const noTiers = rules.longTtlMs === undefined && automatic;
  const unpriced = !main.rates && 'The prices are unknown.';
  const lifetime = (tier: Tier): string => (rules.longTtlMs ? formatDuration(rules[tier]!) : 'Another');

  return [
    {
      id: 'as-ran',
      title: 'As it ran',
      run: () => ({ detail: 'The same requests at the same times.', outcome: asRan }),
    },
    { id: 'findings-fixed', title: 'All findings fixed', run: () => withFindingsFixed(subject) },
    ...TIERS.map((tier) => ({
      id: tier === 'ttlMs' ? 'short-ttl' : 'long-ttl',
      title: `${lifetime(tier)} lifetime`,
      obstacle: noTiers || untimed || unpriced,
      run: replayed(`Ask for ${lifetime(tier)} at every breakpoint.`, onTier(tier)),
    })),
    {
      id: 'keep-warm',
      title: 'Keep warm through the gaps',
      obstacle: noTiers || untimed || unpriced,
      run() {
        let count = 0;
        const outcome = outcomeOf(
          turns,
          keptWarm((sent) => (count += sent)),
        );

        const detail = `Pre-warm an idle thread just before it expires, up to the break-even: ${plural(count, 'request')}.`;
        return { detail: count > 0 ? detail : 'No gap is long enough to need it.', outcome };
      },
    },
    {
      id: 'staggered',
      title: 'Stagger parallel requests',
      obstacle:
        untimed ||
        (turns.every(({ firstByteAt }) => firstByteAt === null) && 'The source does not say when replies began.'),
      run: replayed('Send one, and the others once its reply has begun.', STAGGERED),
    },
    ...[
      {
        id: 'full-context',
        title: 'Cache the full context',
        places: [END],
        detail: 'One breakpoint, on the last block.',
      },
      {
        id: 'system-only',
        title: 'Cache the system prompt only',
        places: [SYSTEM],
        detail: 'One breakpoint, after the tools and the system prompt.',
      },
      {
        id: 'no-tool-results',
        title: 'Cache all but tool results',
        places: [SYSTEM, BEFORE_RESULTS],
        detail: 'Nothing from the first tool result on is cached.',
      },
    ].map(({ places, detail, ...policy }) => ({
      ...policy,
      obstacle: bodiless,
      run: replayed(detail, markedAt(places)),
    })),
    {
      id: 'best-breakpoints',
      title: 'Best four breakpoints',
      obstacle: bodiless || (rules.maxMarkers === 0 && automatic),
      run: () => bestPlacement(turns, rules, asRan),
    },
    {
      id: 'no-caching',
      title: 'No caching',
      run: replayed('Every request, now and later, pays for its whole prompt.', NO_CACHING),
    },
  ];
}

/** Fixing the findings and changing the lifetime together, where that beats each alone by a clear margin. */
function combined({ turns, main, findings }: Subject, tried: Tried[]): Tried[] {
  if (findings.every(({ cause }) => cause === 'expired') || !tried.some(({ id }) => id === 'long-ttl')) return [];
  const both = cheapest(
    TIERS.map((tier) => {
      const lifetime = formatDuration(main.footprint.rules[tier]!);
      return {
        id: 'fixed-and-ttl',
        title: `Findings fixed, ${lifetime} lifetime`,
        detail: `Fix all findings, and ask for ${lifetime} at every breakpoint.`,
        outcome: outcomeOf(turns, { ...without(findings), ...onTier(tier) }),
      };
    }),
  );
  return burden(both.outcome) < 0.98 * burden(cheapest(tried).outcome) ? [both] : [];
}

/** The first tried is the session as it ran. */
export function tryPolicies(subject: Subject): { tried: Tried[]; skipped: WhatIf['skipped'] } {
  const tried: Tried[] = [];
  const obstacles = new Map<string, Set<string>>();
  for (const policy of policiesFor(subject)) {
    const { id, title, obstacle } = policy;
    if (obstacle) obstacles.set(obstacle, (obstacles.get(obstacle) ?? new Set<string>()).add(title));
    else tried.push({ id, title, ...policy.run() });
  }
  return {
    tried: [...tried, ...combined(subject, tried)],
    skipped: [...obstacles].map(([reason, titles]) => ({ titles: [...titles], reason })),
  };
}
