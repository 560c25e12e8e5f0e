import { extname } from 'node:path';
import { Option, type Command } from 'commander';
import { printable } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import type { Settings } from '../../core/settings.js';
import { EXPORT_FORMATS, MASKS, type ExportFormat, type Mask } from '../../inspector/export/formats.js';
import { settingsOption } from '../settings-option.js';

interface Options {
  format?: ExportFormat;
  output: string;
  mask: Mask;
  settings?: Settings;
}

const FORMATS = Object.keys(EXPORT_FORMATS) as ExportFormat[];

async function run(path: string, options: Options): Promise<void> {
  const format = options.format ?? FORMATS.find((name) => `.${name}` === extname(options.output).toLowerCase());
  if (!format) throw new InputError(`Name a format with --format: ${FORMATS.join(', ')}.`);
  const { exportSession } = await import('../../inspector/export/export-session.js');
  const { openSource } = await import('../../sources/open.js');
  // Ending in good order removes the half-written file.
  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => stop.abort());
  try {
    const { summary } = await exportSession(() => openSource(path), { ...options, format, signal: stop.signal });
    console.log(printable(summary));
  } catch (error) {
    throw stop.signal.aborted ? new InputError('Interrupted. Nothing was written.') : error;
  }
}

export function register(program: Command): void {
  program
    .command('export')
    .description('Write a session to a file that can be shared')
    .argument('<path>', 'a recording, a HAR file or an agent’s log')
    .requiredOption('-o, --output <file>', 'the file to write')
    .addOption(new Option('--format <format>', 'by default, the output’s extension').choices(FORMATS))
    .addOption(
      new Option('--mask <what>', 'what to mask in prompts and replies').choices(Object.keys(MASKS)).default('secrets'),
    )
    .addOption(settingsOption())
    .action(run);
}
