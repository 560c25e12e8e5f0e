// A request that passes both the hook and a proxy of ours is recorded by the proxy, with the hook's call site.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { CallSite } from '../../core/exchange.js';
import { PRIVATE_FILE, PRIVATE_FOLDER, stateDir } from '../../recording/folder.js';

/** Sent by the hook, to an announced proxy only, which does not forward it. */
export const CALL_SITE_HEADER = 'x-warmtrace-call-site';
/** Sent with it. Names the agent's process, so that a rerun is a session of its own. */
export const PROCESS_HEADER = 'x-warmtrace-process';
/** The proxy's answer to those headers, when it records the request. */
export const RECORDED_HEADER = 'x-warmtrace-recorded';

/** Shared by every copy of this code in a process. */
export const hookState = ((globalThis as Record<symbol, unknown>)[Symbol.for('warmtrace.hook')] ??= {}) as {
  installed?: boolean;
  /** This process is a proxy, so its own requests are the ones that it records already. */
  inProxy?: boolean;
};

const markerOf = (port: number | string): string => join(stateDir(), 'proxies', String(port));

/** The hook is a guest, and the marker a courtesy to it: a fault of either must reach nobody. */
export function quietly<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** Tells this user's hooks that the port is a proxy of ours, until the returned function is called. */
export function announceProxy(port: number): () => void {
  const marker = markerOf(port);
  hookState.inProxy = true;
  quietly(() => {
    mkdirSync(dirname(marker), PRIVATE_FOLDER);
    writeFileSync(marker, String(process.pid), { mode: PRIVATE_FILE });
  });
  return () => quietly(() => rmSync(marker));
}

/** A killed proxy leaves its marker behind, so its process must be alive too. */
export function isAnnouncedProxy(url: string): boolean {
  const port = /^http:\/\/(?:127\.0\.0\.1|localhost|\[::1\]):(\d+)(?:\/|$)/.exec(url)?.[1];
  const marker = port && markerOf(port);
  if (!marker || !existsSync(marker)) return false;
  return quietly(() => process.kill(parseInt(readFileSync(marker, 'utf8')), 0)) ?? false;
}

export function formatCallSite(site: CallSite | undefined): string {
  return site ? `${encodeURIComponent(site.file)}:${site.line}:${site.column}` : 'unknown';
}

export function parseCallSite(value: string | string[] | undefined): CallSite | undefined {
  const [, file, line, column] = /^([^:]{1,4096}):(\d{1,9}):(\d{1,9})$/.exec(String(value)) ?? [];
  return quietly(() => (file ? { file: decodeURIComponent(file), line: +line!, column: +column! } : undefined));
}
