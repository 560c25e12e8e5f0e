// What to paste into a client that takes its base URL from its own settings. We never write those settings.
import { crc32 } from 'node:zlib';
import { InputError } from '../core/input-error.js';
import { parseUpstream } from './proxy/network.js';
import { RECIPES } from './setup-recipes.js';

export interface Setup {
  name: string;
  /** The proxy that the snippet points at. Null where there is nothing to paste. */
  proxy: { port: number; upstream: string } | null;
  where: string;
  /** The editor's id for the snippet's language. */
  language: string;
  snippet: string;
  notes: string[];
}

export interface SetupOptions {
  /** The base URL that the client has today, where that is not its provider's usual one. */
  baseUrl?: string;
  port?: number;
}

export const SETUP_CLIENTS = RECIPES.map(({ id, name }) => ({ id, name }));

/** Each upstream has a port of its own, so that a forgotten setting does not send its key to another provider. */
const portFor = (upstream: string): number => 10_000 + (crc32(upstream) % 10_000);

export function setupFor(client: string, { baseUrl, port }: SetupOptions = {}): Setup {
  const recipe = RECIPES.find(({ id }) => id === client.toLowerCase());
  if (!recipe)
    throw new InputError(`No client is named ${client}. There are: ${RECIPES.map(({ id }) => id).join(', ')}.`);
  const { name, notes, setting } = recipe;
  if (!setting) return { name, notes, proxy: null, where: '', language: 'plaintext', snippet: '' };
  const base = parseUpstream(baseUrl ?? setting.baseUrl);
  if (base.username || base.password || base.search) {
    throw new InputError('Give the base URL without its user, password or query, and add them to the setting.');
  }
  if (port !== undefined && !(Number.isInteger(port) && port > 0 && port < 2 ** 16)) {
    throw new InputError('A setting needs a fixed port, from 1 to 65535.');
  }
  const proxy = { port: port ?? portFor(base.origin), upstream: base.origin };
  const snippet = setting.snippet(`http://127.0.0.1:${proxy.port}${base.pathname.replace(/^\/$/, '')}`);
  return { name, notes, proxy, where: setting.where, language: setting.language, snippet };
}

/** `command` starts the command line; null where the proxy has been started for the user. */
export function setupText({ name, proxy, where, snippet, notes }: Setup, command: string | null = 'warmtrace'): string {
  const indented = (text: string): string => text.replace(/^/gm, '     ');
  const start = command ? 'Start the proxy, and leave it running:' : "Keep the proxy's terminal open. It runs:";
  const steps = proxy && [
    `1. ${start}`,
    indented(`${command ?? 'warmtrace'} proxy --port ${proxy.port} --upstream ${proxy.upstream}`),
    `2. ${where}:`,
    indented(snippet),
    `3. Take the setting out when you are done: with the proxy stopped, it leads nowhere.`,
    `Your key will go to ${proxy.upstream}. If the client has another base URL today, such as a gateway's, set it up with that one.`,
  ];
  return [name, ...(steps ?? []), ...notes].join('\n\n');
}
