import type { Command } from 'commander';
import { recordingsDir } from '../../recording/folder.js';
import { dirOption, tell } from '../capture-options.js';

export function register(program: Command): void {
  program
    .command('run')
    .description('Run an agent and record its model calls')
    .argument('<command...>', 'the command and its arguments, after --')
    .addOption(dirOption())
    .option('--no-hook', 'leave NODE_OPTIONS alone, and record only what follows the base-URL variables')
    .passThroughOptions()
    .action(async (command: string[], options: { dir?: string; hook: boolean }) => {
      const { runCaptured } = await import('../../capture/run.js');
      const { status, files } = await runCaptured({
        command,
        dir: recordingsDir(options.dir),
        hook: options.hook,
        onNotice: tell,
      });
      for (const file of files) tell(`Recorded ${file}`);
      tell(
        files.length > 0
          ? 'Open it with `warmtrace view` or `warmtrace report`.'
          : 'No model call was recorded. `warmtrace doctor` says why.',
      );
      process.exitCode = status;
    });
}
