import type { Command } from 'commander';

export const COMMANDS = [
  'demo',
  'run',
  'proxy',
  'report',
  'view',
  'check',
  'compare',
  'export',
  'whatif',
  'estimate',
  'sessions',
  'setup',
  'doctor',
];

/** Loaded on demand, so that the proxy does not carry the analysis in its memory. */
export function loadCommand(name: string): Promise<{ register(program: Command): void }> {
  return import(`./commands/${name}.ts`);
}
