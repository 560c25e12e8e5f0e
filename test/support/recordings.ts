import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { RecordingReader } from '../../src/recording/reader.js';

/** A folder that is removed when the current test ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'warmtrace-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function readRecording(file: string) {
  const reader = new RecordingReader(file);
  const exchanges = [];
  await reader.read((exchange) => exchanges.push(exchange));
  const bodies = exchanges.map((exchange) => exchange.request?.slice().toString() ?? null);
  return { file, exchanges, bodies, header: reader.header, notices: reader.notices };
}

/** Every recording in a folder, oldest first. */
export function readRecordings(dir: string) {
  const names = readdirSync(dir).filter((name) => name.endsWith('.warmtrace'));
  return Promise.all(names.sort().map((name) => readRecording(join(dir, name))));
}
