import { homedir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../core/input-error.js';
import { networkFor, parseUpstream, type Environment } from '../proxy/network.js';
import type { Route } from '../proxy/route.js';
import { originalBaseUrl } from '../recorder/route-files.js';
import { ANTHROPIC, BASE_URL_VARIABLES, type BaseUrlVariable, type Surroundings } from './base-urls.js';
import { readDotenvFiles, type DotenvFindings } from './dotenv.js';

/** A variable to point at the proxy. */
export interface Redirect {
  name: string;
  /** The base URL that it stands for. */
  base: string;
  route: Route;
}

export interface LeftAlone {
  name: string;
  /** A clause: `shop/.env defines it`. */
  reason: string;
}

export interface Plan {
  redirects: Redirect[];
  leftAlone: LeftAlone[];
}

/** Claude Code turns these off behind a custom base URL, which would change the requests that we are watching. */
const CLAUDE_CODE_DEFAULTS = { ENABLE_TOOL_SEARCH: 'true', CLAUDE_CODE_GATEWAY_HINT_HEADERS: '1' };

function redirectOf(name: string, base: string, env: Environment): Redirect {
  const url = parseUpstream(base);
  const addsVersion = url.href === `${ANTHROPIC.fallback}/`;
  return { name, base, route: { origin: url.origin, network: networkFor(url, env), addsVersion } };
}

/** Why an unset variable must stay unset: ours would win over the one that the agent would have used. */
function objectionTo(variable: BaseUrlVariable, surroundings: Surroundings, dotenv: DotenvFindings): string | null {
  if (dotenv.doubt) return dotenv.doubt;
  for (const rival of [...variable.aliases, ...variable.rivals]) {
    const file = dotenv.defined.get(rival);
    if (file) return `${file} defines ${rival}, which it could override`;
    if (surroundings.env[rival]) return `${rival} is set, which it could override`;
  }
  return variable.objection?.(surroundings) ?? null;
}

/** Which base-URL variables can go through the proxy without a key reaching a host that the agent did not choose. */
export async function planCapture(env: Environment, workspaces: string[]): Promise<Plan> {
  const home = env.HOME || env.USERPROFILE || homedir();
  const dotenv = await readDotenvFiles(workspaces, [home, join(home, '.gemini')]);
  const plan: Plan = { redirects: [], leftAlone: [] };
  for (const variable of BASE_URL_VARIABLES) {
    for (const name of [variable.name, ...variable.aliases.filter((alias) => env[alias])]) {
      const value = env[name]?.trim();
      const file = dotenv.defined.get(name);
      let reason = file
        ? `${file} defines it`
        : value
          ? null
          : objectionTo(variable, { env, home, workspaces }, dotenv);
      try {
        if (!reason) plan.redirects.push(redirectOf(name, value ? originalBaseUrl(value) : variable.fallback, env));
      } catch (error) {
        reason = messageOf(error).replace(/^The(.*)\.$/, 'the$1');
      }
      if (reason) plan.leftAlone.push({ name, reason });
    }
  }
  return plan;
}

/** Every variable to one loopback provider, whatever the environment and `.env` files say. */
export function planOffline(provider: string): Plan {
  const { origin } = parseUpstream(provider);
  const redirects = BASE_URL_VARIABLES.flatMap((variable) =>
    [variable.name, ...variable.aliases].map((name) => ({
      name,
      base: variable.fallback.replace(/^https:\/\/[^/]+/, origin),
      route: { origin, network: { proxy: null, caFiles: [] }, addsVersion: variable === ANTHROPIC },
    })),
  );
  return { redirects, leftAlone: [] };
}

/** Keys for an offline run. `undefined` removes a variable that would take a client past the base URL or its key. */
export const OFFLINE_VARIABLES: Environment = {
  ...Object.fromEntries(BASE_URL_VARIABLES.map(({ key }) => [key, 'warmtrace-offline-dummy-key'])),
  ANTHROPIC_AUTH_TOKEN: undefined,
  GOOGLE_API_KEY: undefined,
  CLAUDE_CODE_OAUTH_TOKEN: undefined,
  CLAUDE_CODE_USE_BEDROCK: undefined,
  CLAUDE_CODE_USE_VERTEX: undefined,
  CLAUDE_CODE_USE_FOUNDRY: undefined,
};

/** Without loopback here, an agent behind a corporate proxy would send it the key in clear. */
function noProxy(env: Environment): Record<string, string> {
  const names = process.platform === 'win32' ? ['NO_PROXY'] : ['NO_PROXY', 'no_proxy'];
  const withLoopback = (list: string): string =>
    list.trim() === '*' ? '*' : [...new Set([...(list.match(/[^\s,]+/g) ?? []), '127.0.0.1', 'localhost'])].join(',');
  // Clients differ in which spelling wins, so an unset one starts from the other.
  return Object.fromEntries(names.map((name) => [name, withLoopback(env[name] || env.NO_PROXY || env.no_proxy || '')]));
}

/** The variables to set. `addressOf` replaces a base URL's origin; its user, path and query stay with the client. */
export function variablesOf(
  { redirects }: Plan,
  env: Environment,
  addressOf: (redirect: Redirect) => string,
): Record<string, string> {
  const variables = noProxy(env);
  for (const redirect of redirects) {
    const [, user = '', rest] = /^[^/]*\/\/([^/?#]*@)?[^/?#]*(.*)$/s.exec(redirect.base)!;
    variables[redirect.name] = addressOf(redirect).replace('//', () => `//${user}`) + rest;
    if (redirect.name !== ANTHROPIC.name || redirect.route.origin !== ANTHROPIC.fallback) continue;
    for (const [name, value] of Object.entries(CLAUDE_CODE_DEFAULTS)) variables[name] = env[name] ?? value;
  }
  return variables;
}
