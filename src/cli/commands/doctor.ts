import type { Command } from 'commander';
import { recordingsDir } from '../../recording/folder.js';
import { dirOption } from '../capture-options.js';

export function register(program: Command): void {
  program
    .command('doctor')
    .description('Find out why no request shows up; run it in the terminal of your agent')
    .addOption(dirOption())
    .option('--json', 'print the checks as JSON')
    .action(async ({ dir, json }: { dir?: string; json?: boolean }) => {
      const { diagnose, doctorText } = await import('../../inspector/doctor.js');
      const checks = await diagnose({ workspaces: [process.cwd()], dir: recordingsDir(dir), env: process.env });
      console.log(json ? JSON.stringify({ checks }, null, 2) : doctorText(checks));
    });
}
