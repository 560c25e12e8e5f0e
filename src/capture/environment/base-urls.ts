import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { quietly } from '../hook/handover.js';
import type { Environment } from '../proxy/network.js';

export interface Surroundings {
  env: Environment;
  home: string;
  workspaces: string[];
}

/** A variable that clients take their base URL from. */
export interface BaseUrlVariable {
  name: string;
  /** What clients use when it is not set. */
  fallback: string;
  /** Other libraries' names for it. They are redirected only where they are set. */
  aliases: string[];
  /** These send a client elsewhere only as long as the variable itself is unset. */
  rivals: string[];
  /** The key that an offline run replaces with a dummy. */
  key: string;
  /** Why setting it, where it was unset, could change where a client goes or how it signs in. */
  objection?: (surroundings: Surroundings) => string | null;
}

const textOf = (file: string): string => quietly(() => readFileSync(file, 'utf8')) ?? '';

function anthropicProfile({ env, home }: Surroundings): string | null {
  const userConfig = process.platform === 'win32' ? env.APPDATA : env.XDG_CONFIG_HOME;
  const root = env.ANTHROPIC_CONFIG_DIR || join(userConfig || join(home, '.config'), 'anthropic');
  const folder = join(root, 'configs');
  const profiles = quietly(() => readdirSync(folder)) ?? [];
  const found = profiles.find((name) =>
    /"base_url"\s*:\s*"(?!https:\/\/api\.anthropic\.com\/?")/.test(textOf(join(folder, name))),
  );
  return found ? `it would override the base URL in ${join(folder, found)}` : null;
}

function geminiSignIn({ env, home, workspaces }: Surroundings): string | null {
  // These files may have comments, so they are searched and not parsed.
  const [user, ...projects] = [env.GEMINI_CLI_HOME || home, ...workspaces].map(
    (folder) =>
      /^(?!\s*\/\/).*?"selectedType"\s*:\s*"([^"]*)"/m.exec(textOf(join(folder, '.gemini', 'settings.json')))?.[1],
  );
  const usesKey = [user, ...projects.filter(Boolean)].every((type) => type === 'gemini-api-key');
  return usesKey ? null : "it could change how Gemini CLI signs in; Gemini CLI's log and the Node hook still show it";
}

export const ANTHROPIC: BaseUrlVariable = {
  name: 'ANTHROPIC_BASE_URL',
  fallback: 'https://api.anthropic.com',
  aliases: ['ANTHROPIC_API_BASE', 'ANTHROPIC_API_URL'],
  rivals: [],
  key: 'ANTHROPIC_API_KEY',
  objection: anthropicProfile,
};

export const BASE_URL_VARIABLES: BaseUrlVariable[] = [
  ANTHROPIC,
  {
    name: 'OPENAI_BASE_URL',
    fallback: 'https://api.openai.com/v1',
    aliases: ['OPENAI_API_BASE'],
    // The SDK's Azure client prefers OPENAI_BASE_URL to its own endpoint, and would send the Azure key there.
    rivals: ['AZURE_OPENAI_ENDPOINT', 'AZURE_OPENAI_API_KEY', 'OPENAI_API_VERSION'],
    key: 'OPENAI_API_KEY',
  },
  {
    name: 'GOOGLE_GEMINI_BASE_URL',
    fallback: 'https://generativelanguage.googleapis.com',
    aliases: [],
    rivals: [],
    key: 'GEMINI_API_KEY',
    objection: geminiSignIn,
  },
];
