import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export const RECORDING_EXTENSION = '.warmtrace';

/** Modes for everything that we create: prompts are the owner's business alone. */
export const PRIVATE_FILE = 0o600;
export const PRIVATE_FOLDER = { recursive: true, mode: 0o700 } as const;

/** The per-user folder for the recorder, the hook and, by default, the recordings. */
export function stateDir(): string {
  const { WARMTRACE_HOME, LOCALAPPDATA, XDG_DATA_HOME } = process.env;
  if (WARMTRACE_HOME) return resolve(WARMTRACE_HOME);
  if (process.platform === 'win32') return join(LOCALAPPDATA || join(homedir(), 'AppData', 'Local'), 'warmtrace');
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support', 'warmtrace');
  return join(XDG_DATA_HOME || join(homedir(), '.local', 'share'), 'warmtrace');
}

export function recordingsDir(option?: string): string {
  return resolve(option || process.env.WARMTRACE_DIR || join(stateDir(), 'recordings'));
}
