import { InvalidArgumentError, Option } from 'commander';
import { parseCount } from '../core/engines/capacity.js';
import { formatCount } from '../core/format.js';
import { DEFAULT_SESSIONS_PER_DAY } from '../core/whatif/projection.js';

export function countOption(flags: string, description: string, least: number, most: number): Option {
  return new Option(flags, description).argParser((text) => {
    const count = parseCount(text);
    if (Number.isInteger(count) && count >= least && count <= most) return count;
    throw new InvalidArgumentError(
      `Give a whole number from ${least} to ${formatCount(most)}, such as 50, 2,000 or 10k.`,
    );
  });
}

export function sessionsOption(): Option {
  return new Option('--sessions-per-day <count>', 'project the cost to this many').default(DEFAULT_SESSIONS_PER_DAY);
}
