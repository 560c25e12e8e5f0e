import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { analyse } from '../../src/inspector/analyse.js';
import { exportSession } from '../../src/inspector/export/export-session.js';
import { openSource } from '../../src/sources/open.js';
import { scratchFolder } from './recordings.js';
import { readSource } from './sources.js';

export const scratch = (name: string) => join(scratchFolder(), name);
export const opener = (path: string) => () => openSource(path, { dir: scratchFolder() });

export async function exported(path: string, format: string, mask?: string) {
  const output = scratch(`out.${format}`);
  return { output, ...(await exportSession(opener(path), { format, mask, output })) };
}

export async function diagnoses(path: string) {
  const { turns } = await analyse(await opener(path)());
  return turns.map(({ verdict, cause, parent, usage, body, changes, startedAt, firstByteAt, fidelity, toolCalls }) => ({
    ...{ verdict, cause, usage, startedAt, firstByteAt, fidelity, parent: parent?.index, length: body?.length },
    changes: changes.map(({ kind, label, offset, baseOffset, layer }) => [kind, label, offset, baseOffset, layer]),
    toolCalls: toolCalls.length,
  }));
}

/** All that an export holds, with its compression undone. */
export async function contentOf(output: string) {
  const text = readFileSync(output, 'utf8');
  if (output.endsWith('.html'))
    return text + gunzipSync(Buffer.from(/id="snapshot"[^>]*>([^<]*)/.exec(text)[1], 'base64'));
  if (!output.endsWith('.warmtrace')) return text;
  const { source, exchanges } = await readSource(output);
  return (
    source.title +
    exchanges.map(
      ({ request, response, ...rest }) => `${request?.slice()}${response}${JSON.stringify({ ...rest, file: '' })}`,
    )
  );
}
