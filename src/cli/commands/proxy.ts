import { InvalidArgumentError, type Command } from 'commander';
import { InputError } from '../../core/input-error.js';
import { recordingsDir } from '../../recording/folder.js';
import { dirOption, tell } from '../capture-options.js';

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new InvalidArgumentError('A port is a number from 0 to 65535.');
}

export function register(program: Command): void {
  program
    .command('proxy')
    .description('Record the model calls that are sent to a loopback port')
    .requiredOption('--port <number>', 'the port to listen on; 0 takes a free one', parsePort)
    .requiredOption('--upstream <url>', 'where requests go, with their paths unchanged')
    .addOption(dirOption())
    .action(async ({ port, upstream, dir }: { port: number; upstream: string; dir?: string }) => {
      // Socket buffers are freed only by a collection, and a small young generation is collected often.
      (await import('node:v8')).setFlagsFromString('--semi-space-growth-factor=1');
      const { startProxy } = await import('../../capture/proxy/start-proxy.js');
      const proxy = await startProxy({
        port,
        upstream,
        dir: recordingsDir(dir),
        workspace: process.cwd(),
        onRecording: (file) => tell(`Recording ${file}`),
        onProblem: (problem) => tell(problem ?? 'Recording again.'),
      }).catch((error: NodeJS.ErrnoException) => {
        throw error.code === 'EADDRINUSE'
          ? new InputError(`Port ${port} is in use. Choose another with --port.`)
          : error;
      });
      const stopped = new Promise((stop) => process.once('SIGINT', stop).once('SIGTERM', stop).once('SIGHUP', stop));
      console.log(`Listening on ${proxy.url}. Use it as your agent's base URL; Ctrl+C stops.`);
      await stopped;
      await proxy.close();
    });
}
