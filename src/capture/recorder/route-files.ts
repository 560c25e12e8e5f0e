import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PRIVATE_FILE, PRIVATE_FOLDER, stateDir } from '../../recording/folder.js';
import { quietly } from '../hook/handover.js';
import type { Route } from '../proxy/route.js';

/** An upstream registered for one workspace. It is kept on disk, so that a restarted recorder serves old terminals. */
export interface Registration extends Route {
  id: string;
  dir: string;
  workspace: string;
}

const ROUTED_PATH = /^\/(wt-[0-9a-f]{16})(?=[/?]|$)\/?(.*)$/s;

const fileOf = (id: string): string => join(stateDir(), 'routes', `${id}.json`);

/** The file that exists while a workspace is being recorded. */
export function leaseOf(workspace: string): string {
  return join(stateDir(), 'leases', createHash('sha256').update(workspace).digest('hex').slice(0, 16));
}

/** A reader sees the old text or the new, never a part. */
export function replaceFile(file: string, text: string): void {
  const draft = `${file}.${process.pid}`;
  mkdirSync(dirname(file), PRIVATE_FOLDER);
  writeFileSync(draft, text, { mode: PRIVATE_FILE });
  renameSync(draft, file);
}

/** The password of a corporate proxy stays in memory. An open window registers it again after a restart. */
export function saveRegistration(registration: Registration): void {
  const { proxy, caFiles } = registration.network;
  const network = { proxy: proxy && new URL(proxy).origin, caFiles };
  replaceFile(fileOf(registration.id), JSON.stringify({ ...registration, network }));
}

export function loadRegistration(id: string): Registration | undefined {
  return quietly(() => JSON.parse(readFileSync(fileOf(id), 'utf8')) as Registration);
}

/** Splits the recorder's `/wt-…/v1/messages` into the id and the upstream's path. */
export function splitRoutedPath(path: string): { id: string; path: string } | null {
  const [, id, rest] = ROUTED_PATH.exec(path) ?? [];
  return id ? { id, path: `/${rest}` } : null;
}

/** Sees through a variable that already points at the recorder, which would record each request a second time. */
export function originalBaseUrl(base: string): string {
  const routed = splitRoutedPath(/^http:\/\/127\.0\.0\.1:\d+(.*)$/.exec(base)?.[1] ?? '');
  const registration = routed && loadRegistration(routed.id);
  return registration ? registration.origin + routed.path.replace(/^\/$/, '') : base;
}
