import { dirname, isAbsolute, relative, sep } from 'node:path';
import type { RecordingHeader } from '../recording/reader.js';
import { statsOf, walk } from './files/disk.js';
import type { Probe } from './files/probe.js';
import type { Client } from './format.js';
import { CLIENTS } from './formats.js';

/** A log's row may be written just before the recording of the same reply. */
const SLACK_MS = 1000;

export function isInside(path: string, folder: string): boolean {
  const way = relative(folder, path);
  return isAbsolute(path) && !isAbsolute(way) && way.split(sep)[0] !== '..';
}

/** `logged` is a path, or the client's mark for one. */
export function ranIn(client: Client, logged: string | undefined, folder: string): boolean {
  return logged !== undefined && (logged === client.markOf?.(folder) || isInside(logged, folder));
}

function wasOpenAt(path: string, time: number): boolean {
  const stats = statsOf(path);
  return stats !== undefined && stats.birthtimeMs <= time && time <= stats.mtimeMs + SLACK_MS;
}

/**
 * Whether a recording is of the run that a log describes. For a client that sends no session id, the log must be its
 * only one in that workspace that was being written when the recording began.
 */
export function isSameRun({ path, format, summary }: Probe, recording: Partial<RecordingHeader>): boolean {
  const { sessionId, workspace, createdAt, client: userAgent } = recording;
  if (sessionId) return sessionId === summary.sessionId;
  if (!userAgent) return false;
  const client = CLIENTS.find((one) => one.name === format.name && one.userAgent?.test(userAgent));
  if (!client || !workspace || !createdAt || !ranIn(client, summary.workspace, workspace)) return false;
  return (
    wasOpenAt(path, createdAt) && walk(dirname(path), 0).files.filter((log) => wasOpenAt(log, createdAt)).length === 1
  );
}
