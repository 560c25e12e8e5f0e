import type { Command } from 'commander';
import { formatCount, formatShare, formatUsd, plural, printable } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import type { Settings } from '../../core/settings.js';
import type { Loop } from '../../core/whatif/estimate.js';
import { project } from '../../core/whatif/projection.js';
import { columns } from '../columns.js';
import { settingsOption } from '../settings-option.js';
import { countOption, sessionsOption } from '../whatif-options.js';
import { breakEvenLines, projectionLines } from '../whatif-text.js';

interface Options extends Loop {
  model: string;
  sessionsPerDay: string;
  json?: boolean;
  settings?: Settings;
}

const MAX_TOKENS = 1e8;
const MAX_STEPS = 1e5;

async function run({ preamble, step, steps, ...options }: Options): Promise<void> {
  if (preamble + step === 0) throw new InputError('The loop is empty: give --preamble or --step at least one token.');
  const { estimate } = await import('../../core/whatif/estimate.js');
  const { findOffer } = await import('../../core/whatif/models.js');
  const offer = findOffer(options.model, options.settings);
  const { model, provider } = offer;
  const result = estimate({ preamble, step, steps }, offer);
  const { promptTokens, readTokens, uncachedUsd, cachedUsd, billedLikeTokens } = result;
  const projection = project(options.sessionsPerDay, promptTokens, [
    { title: 'No caching', costUsd: uncachedUsd },
    { title: 'Cached', costUsd: cachedUsd },
  ]);
  if (options.json) {
    return console.log(
      JSON.stringify({ simulated: true, model, provider, preamble, step, steps, ...result, projection }, null, 2),
    );
  }
  const lines = [
    `Simulated: a preamble of ${formatCount(preamble)} tokens and ${plural(steps, 'step')} of ${formatCount(step)}, on ${model}`,
    '',
    ...columns(
      [
        ['Prompt tokens', formatCount(promptTokens), `the last request has ${formatCount(preamble + step * steps)}`],
        ['Read from cache', formatCount(readTokens), formatShare(readTokens / promptTokens)],
        ['No caching', formatUsd(uncachedUsd), ''],
        ['Cached', formatUsd(cachedUsd), `billed like ${formatCount(billedLikeTokens)} uncached tokens`],
      ],
      1,
    ),
    ...breakEvenLines(result.breakEvens),
    ...projectionLines(projection),
    '',
    'Input only, at list prices. The loop only appends, and no entry expires.',
  ];
  console.log(lines.map(printable).join('\n'));
}

export function register(program: Command): void {
  program
    .command('estimate')
    .description('Price an agent loop with and without caching, with no recording')
    .addOption(countOption('--preamble <tokens>', 'tools and system prompt', 0, MAX_TOKENS).makeOptionMandatory())
    .addOption(countOption('--step <tokens>', 'what each step adds', 0, MAX_TOKENS).makeOptionMandatory())
    .addOption(countOption('--steps <count>', 'number of requests', 1, MAX_STEPS).makeOptionMandatory())
    .requiredOption('--model <name>', 'such as claude-sonnet-4-6 or vertex:claude-sonnet-4-6')
    .addOption(sessionsOption())
    .option('--json', 'print JSON')
    .addOption(settingsOption())
    .showHelpAfterError()
    .action(run);
}
