#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { version } from '../../package.json';
import { printable } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import { COMMANDS, loadCommand } from './commands.js';

const BAD_USAGE = 2;

const program = new Command('warmtrace')
  .description('See whether each request of an agent hit the prompt cache, and if not, why.')
  .version(version)
  .enablePositionalOptions()
  .exitOverride();

// A reader such as `head` may leave early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

const named = COMMANDS.filter((name) => name === process.argv[2]);
try {
  for (const name of named.length > 0 ? named : COMMANDS) (await loadCommand(name)).register(program);
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : BAD_USAGE;
  } else if (error instanceof InputError || (error instanceof Error && 'syscall' in error)) {
    console.error(`warmtrace: ${error.message.split('\n').map(printable).join('\n')}`);
    process.exitCode = BAD_USAGE;
  } else {
    throw error;
  }
}
