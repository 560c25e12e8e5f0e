import type { ProviderId, Settings } from '../settings.js';
import { CLAUDE_MODEL, OPENAI_MODEL } from './rules.js';

const HOSTS: [RegExp, ProviderId][] = [
  [/(^|\.)anthropic\.com$/, 'anthropic'],
  [/^bedrock.*\.(amazonaws\.com|api\.aws)$/, 'bedrock'],
  [/aiplatform\..*googleapis\.com$/, 'vertex'],
  [/^(generativelanguage|cloudcode-pa)\.googleapis\.com$/, 'gemini'],
  [/(^|\.)(openai|chatgpt)\.com$/, 'openai'],
  [/\.azure\.com$/, 'azure'],
  [/(^|\.)deepseek\.com$/, 'deepseek'],
  [/(^|\.)openrouter\.ai$/, 'openrouter'],
  [/:11434$/, 'ollama'],
];

/** Behind a host of no known name, a vendor's model still follows that vendor's rules. */
const MODELS: [RegExp, ProviderId][] = [
  [/(^|\.)(anthropic\.claude|amazon\.nova)/, 'bedrock'],
  [CLAUDE_MODEL, 'anthropic'],
  [OPENAI_MODEL, 'openai'],
  [/gemini/, 'gemini'],
  [/^deepseek-(chat|reasoner|v\d+-(flash|pro))/, 'deepseek'],
];

/** With its port, if it names one. Empty for a bare path. */
export function hostOf(url: string): string {
  return /^\w+:\/\/(?:[^/@]*@)?([^/?#]+)/.exec(url)?.[1]?.toLowerCase().replace(/:443$/, '') ?? '';
}

/** `engine` is what the reply gave away about the server. */
export function providerOf(host: string, model: string, settings: Settings, engine?: ProviderId): ProviderId {
  const first = (table: [RegExp, ProviderId][], name: string): ProviderId | undefined =>
    table.find(([pattern]) => pattern.test(name))?.[1];
  return (
    settings.gateways?.[host]?.provider ?? first(HOSTS, host) ?? engine ?? first(MODELS, model.toLowerCase()) ?? 'other'
  );
}
