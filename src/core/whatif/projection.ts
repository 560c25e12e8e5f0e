import { parseCount } from '../engines/capacity.js';
import { InputError } from '../input-error.js';
import type { Projection, WhatIf } from './answers.js';

const DAYS_IN_MONTH = 30;
export const DEFAULT_SESSIONS_PER_DAY = '100';

/** `sessions` is the number a day, as the user typed it. */
export function project(
  sessions: string,
  promptTokens: number,
  costs: { title: string; costUsd: number | null }[],
): Projection {
  const sessionsPerDay = parseCount(sessions);
  if (!(sessionsPerDay > 0 && sessionsPerDay <= 1e9)) {
    throw new InputError(`"${sessions}" is not a number of sessions a day. Give one such as 20, 1,500 or 50k.`);
  }
  return {
    sessionsPerDay,
    promptTokensPerDay: promptTokens * sessionsPerDay,
    rows: costs.map(({ title, costUsd }) => ({
      title,
      usdPerDay: costUsd && costUsd * sessionsPerDay,
      usdPerMonth: costUsd && costUsd * sessionsPerDay * DAYS_IN_MONTH,
    })),
  };
}

/** Projects no caching, the session as it ran, the recommendation and another model if one was asked for. */
export function projectPolicies(sessions: string, { policies, recommendation }: WhatIf): Projection {
  const shown = policies.filter(({ id }) =>
    ['no-caching', 'as-ran', 'other-model', recommendation.policy].includes(id),
  );
  return project(sessions, shown.find(({ id }) => id === 'as-ran')!.promptTokens, shown);
}
