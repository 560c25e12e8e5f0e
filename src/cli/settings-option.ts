import { readFileSync } from 'node:fs';
import { Option } from 'commander';
import { parseSettings } from '../core/parse-settings.js';

/** Gives a command `options.settings`, from the JSON file that the flag or its variable names. */
export function settingsOption(): Option {
  return new Option('--settings <file>', 'JSON file with gateways, prices and layerPatterns')
    .env('WARMTRACE_SETTINGS')
    .argParser((file) => parseSettings(new TextDecoder().decode(readFileSync(file)), file));
}
