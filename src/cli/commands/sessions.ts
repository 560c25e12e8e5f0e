import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { formatBytes, formatDuration, plural, printable, shorten } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import { recordingsDir } from '../../recording/folder.js';
import { deleteRecording, diskUsed, recordingSize } from '../../inspector/storage.js';
import { dirOption } from '../capture-options.js';

interface Options {
  dir?: string;
  all?: boolean;
  json?: boolean;
}

async function list({ dir: option, all, json }: Options): Promise<void> {
  const { listSessions } = await import('../../sources/catalog.js');
  const dir = recordingsDir(option);
  const sessions = await listSessions({ dir, workspaces: all ? undefined : [process.cwd()] });
  const used = await diskUsed(dir);
  if (json) return console.log(JSON.stringify({ dir, ...used, sessions }, null, 2));
  for (const { title, format, bytes, modifiedAt, path } of sessions) {
    const age = formatDuration(Math.max(1000, Date.now() - modifiedAt));
    console.log(
      `${printable(shorten(title, 70))}  (${format}, ${formatBytes(bytes)}, ${age} ago)\n  ${printable(path)}`,
    );
  }
  if (sessions.length === 0)
    console.log(all ? 'No sessions.' : 'No sessions of this folder. Add --all for those of others.');
  console.log(`\n${printable(dir)} holds ${plural(used.recordings, 'recording')} in ${formatBytes(used.bytes)}.`);
}

async function remove(names: string[], _: unknown, command: Command): Promise<void> {
  const dir = recordingsDir(command.optsWithGlobals<Options>().dir);
  const paths = names.map((name) => {
    const path = [name, join(dir, name)].find(existsSync);
    if (!path) throw new InputError(`There is no recording ${name}, here or in ${dir}.`);
    return path;
  });
  // One wrong name deletes nothing.
  await Promise.all(paths.map(recordingSize));
  for (const path of new Set(paths))
    console.log(`Deleted ${printable(path)} (${formatBytes(await deleteRecording(path))}).`);
}

export function register(program: Command): void {
  program
    .command('sessions')
    .description('List recordings and agents’ logs, with the disk used')
    .addOption(dirOption())
    .option('--all', 'not only those of the current folder')
    .option('--json', 'print JSON')
    .action(list)
    .command('delete')
    .description('Delete recordings; an agent’s own log is refused')
    .argument('<recording...>', 'a path, or a file name in the recordings folder')
    .addOption(dirOption())
    .action(remove);
}
