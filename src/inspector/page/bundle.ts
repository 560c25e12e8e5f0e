import { readFile } from 'node:fs/promises';
import { builtFile } from '../../capture/built-file.js';

export async function readPageBundle(): Promise<{ script: string; style: string }> {
  const read = (name: string): Promise<string> => readFile(builtFile(name), 'utf8');
  return { script: await read('webview.js'), style: await read('webview.css') };
}
