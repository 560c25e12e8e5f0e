import type { Command } from 'commander';
import { SETUP_CLIENTS, setupFor, setupText, type SetupOptions } from '../../capture/setup.js';

export function register(program: Command): void {
  program
    .command('setup')
    .description('Print the setting that sends a client through the proxy')
    .argument('[client]', 'left out, the clients are listed')
    .option('--base-url <url>', "the base URL that the client has today, if not its provider's usual one")
    .option('--port <number>', 'the port for the proxy', Number)
    .action((client: string | undefined, options: SetupOptions) => {
      if (client) console.log(setupText(setupFor(client, options)));
      else for (const { id, name } of SETUP_CLIENTS) console.log(`warmtrace setup ${id.padEnd(18)}${name}`);
    });
}
