import type { Command } from 'commander';
import { formatCount, formatUsd, plural, printable } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import type { Session } from '../../core/analysis/session.js';
import type { Settings } from '../../core/settings.js';
import { diffText } from '../../inspector/diff-text.js';
import type { Comparison, FindingCost } from '../../inspector/protocol-compare.js';
import { tell } from '../capture-options.js';
import { settingsOption } from '../settings-option.js';

function costText(cost: FindingCost | null): string {
  if (!cost) return 'none';
  return plural(cost.turns, 'turn') + (cost.savesUsd === null ? '' : `, ${formatUsd(cost.savesUsd)}`);
}

function comparisonLines({ measures, findings, parting: { sentence, change } }: Comparison): string[] {
  const row = (label: string, before: string, after: string, rest = ''): string =>
    `${label.padEnd(20)}${before.padStart(10)}${after.padStart(10)}  ${rest}`.trimEnd();
  const byte = change?.offset == null ? '' : `, byte ${formatCount(change.offset)}`;
  return [
    row('', 'before', 'after'),
    ...measures.map(({ label, before, after, difference, trend }) =>
      row(label, before, after, difference + (trend ? `, ${trend}` : '')),
    ),
    '',
    findings.length > 0 ? 'Findings' : 'Neither run has a finding.',
    ...findings.map(({ state, title, path, before, after }) => {
      return `  ${state.padEnd(9)}${title}${path ? ` at ${path}` : ''} (${costText(before)} → ${costText(after)})`;
    }),
    '',
    sentence,
    ...(change ? [`  ${change.path}${byte}`, ...diffText(change.diff).map((line) => `  ${line}`)] : []),
  ];
}

async function run(
  beforePath: string,
  afterPath: string,
  options: { json?: boolean; settings?: Settings },
): Promise<void> {
  const { analyse } = await import('../../inspector/analyse.js');
  const { compareSessions } = await import('../../inspector/comparison.js');
  const { openSource } = await import('../../sources/open.js');
  const read = async (path: string): Promise<Session> => {
    const source = await openSource(path);
    const session = await analyse(source, options.settings);
    for (const notice of source.notices) tell(`${path}: ${notice}`);
    if (session.turns.length === 0) throw new InputError(`${path} holds no model requests.`);
    return session;
  };
  const comparison = compareSessions(await read(beforePath), await read(afterPath));
  const { before, after, findings, parting } = comparison;
  if (options.json) return console.log(JSON.stringify({ before, after, findings, parting }, null, 2));
  const heading = [
    `before  ${beforePath}, ${plural(before.turns, 'turn')}`,
    `after   ${afterPath}, ${plural(after.turns, 'turn')}`,
    '',
  ];
  console.log([...heading, ...comparisonLines(comparison)].map(printable).join('\n'));
}

export function register(program: Command): void {
  program
    .command('compare')
    .description('Compare two sessions, such as before and after a fix')
    .argument('<before>', 'the earlier session')
    .argument('<after>', 'the later session')
    .option('--json', 'print JSON')
    .addOption(settingsOption())
    .action(run);
}
