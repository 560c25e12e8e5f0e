import type { Command } from 'commander';
import type { Settings } from '../../core/settings.js';
import { dirOption } from '../capture-options.js';
import { settingsOption } from '../settings-option.js';

interface Options {
  dir?: string;
  port?: number;
  open: boolean;
  settings?: Settings;
}

export function register(program: Command): void {
  program
    .command('view')
    .description('Show the live inspector in a browser')
    .argument('[paths...]', "files or folders; with none, all recordings and agents' logs")
    .addOption(dirOption())
    .option('--port <number>', 'the loopback port (default: a free one)', Number)
    .option('--no-open', 'print the address without opening a browser')
    .addOption(settingsOption())
    .action(async (paths: string[], { open, ...options }: Options) => {
      const { startViewer } = await import('../../inspector/browser/viewer.js');
      const { openBrowser } = await import('../../inspector/browser/open-browser.js');
      const viewer = await startViewer({ paths, ...options });
      console.log(
        `The inspector is at ${viewer.url}\nAnyone on this machine with that address can read the prompts. Ctrl+C stops it.`,
      );
      if (open) openBrowser(viewer.launchUrl);
    });
}
