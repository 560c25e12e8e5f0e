// Answers "why do I see nothing?". It starts no recorder and reaches no host but loopback.
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Environment } from '../capture/proxy/network.js';
import { formatDuration, plural, printable } from '../core/format.js';
import { messageOf } from '../core/input-error.js';
import { listSessions, logFolders, type SessionListing } from '../sources/catalog.js';
import { checkCapture } from './doctor-capture.js';
import { selfTest } from './doctor-self-test.js';

export interface DoctorOptions {
  workspaces: string[];
  /** The recordings folder. */
  dir: string;
  /** The variables of the terminal in question. */
  env: Environment;
  /** The recorder's port, where a setting fixes it. */
  port?: number | null;
  /** Names of the editor's terminals that were opened before capture started. */
  staleTerminals?: string[];
}

export interface Check {
  name: string;
  /** `note`: nothing is broken, but it may be why a session is missing. */
  status: 'ok' | 'note' | 'problem';
  detail: string;
  fix?: string;
}

const ago = ({ modifiedAt }: SessionListing): string => `${formatDuration(Math.max(0, Date.now() - modifiedAt))} ago`;

function found(here: SessionListing[], anywhere: SessionListing[], folder: string): Omit<Check, 'name'> {
  if (here[0]) {
    return { status: 'ok', detail: `${plural(here.length, 'session')} of this workspace, the newest ${ago(here[0])}.` };
  }
  if (!anywhere[0]) return { status: 'note', detail: `None in ${folder}.` };
  return {
    status: 'note',
    detail: `None of this workspace, but ${plural(anywhere.length, 'session')} of others, the newest ${ago(anywhere[0])}.`,
    fix: 'Open the folder that the agent runs in, or use List All Sessions.',
  };
}

async function checkSessions({ workspaces, dir, env }: DoctorOptions): Promise<Check[]> {
  const here = await listSessions({ workspaces, dir, env });
  const anywhere = await listSessions({ dir, env });
  const check = (name: string, folder: string, isOne: (session: SessionListing) => boolean): Check => ({
    name,
    ...found(here.filter(isOne), anywhere.filter(isOne), folder),
  });
  return [
    check('Recordings', dir, ({ recordings }) => recordings.length > 0),
    ...logFolders(env).map(({ format, folder }) => check(format, folder, (one) => one.format === format)),
  ];
}

function checkFolder({ dir }: DoctorOptions): Check[] {
  const name = 'Recordings folder';
  // It is made at the first request.
  let existing = dir;
  while (!existsSync(existing) && dirname(existing) !== existing) existing = dirname(existing);
  try {
    if (!statSync(existing).isDirectory()) throw new Error(`${existing} is a file`);
    accessSync(existing, constants.W_OK);
    return [{ name, status: 'ok', detail: dir }];
  } catch (error) {
    const fix = 'Choose another with WARMTRACE_DIR or in the settings.';
    return [{ name, status: 'problem', detail: `${dir} cannot be written: ${messageOf(error)}.`, fix }];
  }
}

export async function diagnose(options: DoctorOptions): Promise<Check[]> {
  const parts = {
    Capture: checkCapture,
    'Recordings folder': checkFolder,
    Sessions: checkSessions,
    'Self-test': selfTest,
  };
  const checks: Check[] = [];
  for (const [name, check] of Object.entries(parts)) {
    try {
      checks.push(...(await check(options)));
    } catch (error) {
      checks.push({ name, status: 'problem', detail: messageOf(error) });
    }
  }
  return checks;
}

export function doctorText(checks: Check[]): string {
  const width = Math.max(...checks.map(({ name }) => name.length)) + 2;
  const line = (status: string, name: string, text: string): string =>
    status.padEnd(9) + name.padEnd(width) + printable(text);
  const lines = checks.flatMap(({ status, name, detail, fix }) => [
    line(status, name, detail),
    ...(fix ? [line('', '', `→ ${fix}`)] : []),
  ]);
  const problems = checks.filter(({ status }) => status === 'problem').length;
  return [...lines, '', problems > 0 ? `${plural(problems, 'problem')} found.` : 'No problem found.'].join('\n');
}
