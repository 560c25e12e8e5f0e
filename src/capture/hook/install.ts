import { copyFileSync, existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { PRIVATE_FOLDER, stateDir } from '../../recording/folder.js';

export interface HookOptions {
  /** What `installHook` returned. */
  hook: string;
  dir: string;
  workspace?: string;
  title?: string;
  /** A file. The hook records only while it exists, since a terminal keeps its variables after capture stops. */
  lease?: string;
  /** The environment that the variables will be added to. */
  env: NodeJS.ProcessEnv;
}

/** Copies a bundle to a path that outlives the extension, and never shows a half-written file there. */
export function installFile(built: string, name: string): string {
  const file = join(stateDir(), name);
  if (!existsSync(file) || !readFileSync(file).equals(readFileSync(built))) {
    const draft = `${file}.${process.pid}`;
    mkdirSync(stateDir(), PRIVATE_FOLDER);
    copyFileSync(built, draft);
    renameSync(draft, file);
  }
  return file;
}

/** Node will not start if NODE_OPTIONS names a missing file, so that must not be the extension's own copy. */
export const installHook = (builtHook: string): string => installFile(builtHook, 'hook.cjs');

/** To be appended to NODE_OPTIONS, where a backslash inside quotes is an escape. */
export function hookOption(hook: string): string {
  return ` --require "${hook.replace(/["\\]/g, '\\$&')}"`;
}

/** Every variable is given, so that a run inside a captured terminal inherits none of the terminal's. */
export function hookEnvironment({ hook, dir, workspace, title, lease, env }: HookOptions): Record<string, string> {
  const options = env.NODE_OPTIONS ?? '';
  const option = hookOption(hook);
  return {
    NODE_OPTIONS: options.includes(option.trim()) ? options : (options + option).trim(),
    WARMTRACE_DIR: dir,
    WARMTRACE_WORKSPACE: workspace ?? '',
    WARMTRACE_TITLE: title ?? '',
    WARMTRACE_LEASE: lease ?? '',
  };
}
