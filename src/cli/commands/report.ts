import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import type { Settings } from '../../core/settings.js';
import { analyse } from '../../inspector/analyse.js';
import { findSources } from '../../sources/open.js';
import { sessionJson } from '../report/json.js';
import { sessionText } from '../report/text.js';
import { settingsOption } from '../settings-option.js';

interface Options {
  json?: boolean;
  all?: boolean;
  settings?: Settings;
}

/** One session at a time, so that a folder of any size needs the memory of its largest. */
async function* report(paths: string[], { json, all, settings }: Options): AsyncGenerator<string> {
  let count = 0;
  for await (const source of findSources(paths)) {
    const session = await analyse(source, settings);
    if (json) yield* [count === 0 ? '{"sessions":[' : ',', ...sessionJson(session, source, `s${count + 1}`)];
    else yield `${count === 0 ? '' : '\n'}${[...sessionText(session, source, all)].join('\n')}\n`;
    count++;
  }
  if (json) yield count === 0 ? '{"sessions":[]}\n' : ']}\n';
}

export function register(program: Command): void {
  program
    .command('report')
    .description('Print the verdict of each turn, and what the misses cost')
    .argument('<paths...>', 'recordings, logs or captures; a folder is searched in depth')
    .option('--json', 'print JSON')
    .option('--all', 'list every turn of a long session')
    .addOption(settingsOption())
    .action((paths: string[], options: Options) => pipeline(report(paths, options), process.stdout, { end: false }));
}
