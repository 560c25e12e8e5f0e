import * as vscode from 'vscode';
import type { Environment } from '../inspector/worker/api.js';

const PLATFORM = process.platform === 'win32' ? 'windows' : process.platform === 'darwin' ? 'osx' : 'linux';

/** What a new terminal would start with if capture were off. */
export function terminalEnvironment(): Environment {
  const env = { ...process.env };
  const overrides = vscode.workspace
    .getConfiguration('terminal.integrated.env')
    .get<Record<string, string | null>>(PLATFORM);
  for (const [name, value] of Object.entries(overrides ?? {})) {
    env[name] = value?.replace(/\$\{env:(\w+)\}/g, (_, other: string) => process.env[other] ?? '');
  }
  return env;
}

function namesIn(value: unknown, key?: string): string[] {
  if (typeof value !== 'object' || value === null) return [];
  return key === 'env' ? Object.keys(value) : Object.entries(value).flatMap(([name, inner]) => namesIn(inner, name));
}

/**
 * The variables that a task or a terminal profile sets for itself, each with its place. The editor lets an extension's
 * value win over those, which would send a gateway's key to the vendor.
 */
export function claimedVariables(): Record<string, string> {
  const scopes = [undefined, ...(vscode.workspace.workspaceFolders ?? [])];
  const places: [string, unknown][] = [
    ['a task', scopes.map((scope) => vscode.workspace.getConfiguration(undefined, scope).inspect('tasks'))],
    ['a terminal profile', vscode.workspace.getConfiguration('terminal.integrated.profiles').get(PLATFORM)],
    ['a terminal profile', vscode.workspace.getConfiguration('terminal.integrated.automationProfile').get(PLATFORM)],
  ];
  return Object.fromEntries(places.flatMap(([place, value]) => namesIn(value).map((name) => [name, place])));
}

export function affectsTerminals(change: vscode.ConfigurationChangeEvent): boolean {
  const sections = ['env', 'profiles', 'automationProfile'].map((name) => `terminal.integrated.${name}`);
  return [...sections, 'tasks'].some((section) => change.affectsConfiguration(section));
}
