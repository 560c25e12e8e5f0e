import { open, readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../core/input-error.js';
import { RECORDING_EXTENSION } from '../recording/folder.js';
import { isRecording } from '../recording/format.js';

export interface DiskUse {
  recordings: number;
  bytes: number;
}

/** What the recordings in a folder take. Agents' own logs are read in place, and take nothing. */
export async function diskUsed(dir: string): Promise<DiskUse> {
  const names = await readdir(dir, { recursive: true }).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return [];
    throw error;
  });
  const files = names.filter((name) => name.endsWith(RECORDING_EXTENSION));
  // One may be deleted meanwhile.
  const sizes = await Promise.all(
    files.map((name) =>
      stat(join(dir, name)).then(
        ({ size }) => size,
        () => 0,
      ),
    ),
  );
  return { recordings: files.length, bytes: sizes.reduce((sum, size) => sum + size, 0) };
}

/** Returns the size of a recording, and refuses any other file, whatever its name. */
export async function recordingSize(path: string): Promise<number> {
  const stats = await stat(path);
  if (stats.isFile()) {
    const file = await open(path);
    const { buffer } = await file.read(Buffer.alloc(16)).finally(() => file.close());
    if (isRecording(buffer)) return stats.size;
  }
  throw new InputError(`${path} is not a Warmtrace recording. Agents’ own logs and imported files are never deleted.`);
}

/** Returns the bytes freed. */
export async function deleteRecording(path: string): Promise<number> {
  const size = await recordingSize(path);
  await rm(path);
  return size;
}
