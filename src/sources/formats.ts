import type { Client, Format } from './format.js';
import { claudeTap, claudeTapCompact } from './imports/claude-tap.js';
import { claudeTrace } from './imports/claude-trace.js';
import { har } from './imports/har.js';
import { rawBodies } from './imports/raw-bodies.js';
import { requestBodies } from './imports/request-bodies.js';
import { vscodeExport } from './imports/vscode-export.js';
import { claudeCode } from './logs/claude-code.js';
import { codex } from './logs/codex.js';
import { geminiCli, geminiCliDocument } from './logs/gemini-cli.js';
import { pi } from './logs/pi.js';

export const CLIENTS: readonly (Format & Client)[] = [claudeCode, codex, geminiCli, pi];

/** Every format that is made of JSON. The first that recognises a file reads it. */
export const FORMATS: readonly Format[] = [
  har,
  geminiCliDocument,
  claudeTapCompact,
  ...CLIENTS,
  claudeTrace,
  claudeTap,
  rawBodies,
  vscodeExport,
  requestBodies,
];
