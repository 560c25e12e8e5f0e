import { createHash } from 'node:crypto';
import { basename, dirname, join } from 'node:path';
import type { ToolCall, Usage } from '../../core/exchange.js';
import { count, fields, list, text, time, type Fields } from '../fields.js';
import { walk } from '../files/disk.js';
import type { Row } from '../files/row.js';
import type { Client, Format, Output, RowReader, Summary } from '../format.js';
import { loggedExchange, titleOf, toolCall } from './logged.js';

function usageOf(tokens: Fields): Usage | null {
  const prompt = count(tokens.input);
  const output = count(tokens.output) + count(tokens.thoughts);
  return prompt > 0 ? { prompt, read: count(tokens.cached), write: null, output } : null;
}

function summarise(summary: Summary, row: Fields, path: string): void {
  summary.sessionId ??= text(row.sessionId);
  summary.workspace ??= text(row.projectHash);
  // A sub-agent's log lies in a folder named after the session.
  if (row.kind === 'subagent') [summary.threadId, summary.sessionId] = [text(row.sessionId), basename(dirname(path))];
  if (row.type === 'user') summary.title ??= titleOf(row.content);
  summary.title = titleOf(fields(row.$set).summary ?? row.summary) ?? summary.title;
}

/** A message is written again, whole, each time it gains counters or its tools make progress. */
class GeminiReader implements RowReader {
  readonly #toolCalls = new Map<string, ToolCall[]>();
  #inputAt = NaN;
  #compacted = false;

  constructor(private readonly output: Output) {}

  add(row: Row): void {
    const line = row.parse();
    summarise(this.output.summary, line, this.output.path);
    for (const message of [line, ...list(line.messages), ...list(fields(line.$set).messages)]) this.#message(message);
  }

  #message(message: Fields): void {
    if (message.type === 'user') {
      this.#noteInput(message.timestamp);
      this.#compacted ||= /^\s*<state_snapshot>/.test(text(list(message.content)[0]?.text ?? message.content) ?? '');
    }
    const id = text(message.id);
    if (!id || !message.tokens) return;
    const calls = list(message.toolCalls);
    const toolCalls = this.#toolCalls.get(id) ?? this.#reply(id, message);
    toolCalls.push(...calls.slice(toolCalls.length).map((call) => toolCall(call.name, call.args)));
    // Older logs have no row for a tool's result, but date the call when it has finished.
    for (const call of calls) this.#noteInput(call.timestamp);
  }

  /** Returns its list of tool calls, which later rows fill. */
  #reply(replyId: string, message: Fields): ToolCall[] {
    const { sessionId, threadId, title } = this.output.summary;
    const toolCalls: ToolCall[] = [];
    this.#toolCalls.set(replyId, toolCalls);
    this.output.emit(
      loggedExchange(
        { startedAt: this.#inputAt, endedAt: time(message.timestamp) },
        {
          dialect: 'gemini',
          model: text(message.model) ?? '',
          usage: usageOf(fields(message.tokens)),
          replyId,
          sessionId,
          threadId,
          threadName: threadId && title,
          compacted: this.#compacted,
          toolCalls,
        },
      ),
    );
    this.#compacted = false;
    this.#noteInput(message.timestamp);
    return toolCalls;
  }

  #noteInput(timestamp: unknown): void {
    this.#inputAt = Math.max(this.#inputAt || 0, time(timestamp) || 0) || NaN;
  }
}

export const geminiCli: Format & Client = {
  name: 'Gemini CLI log',
  recognises: (row) => 'projectHash' in row || (row.type === 'gemini' && 'id' in row),
  summarise,
  reader: (output) => new GeminiReader(output),
  threads: (path, sessionId) => walk(join(dirname(path), basename(sessionId)), 0),
  folder: (env, home) => join(env.GEMINI_CLI_HOME || home, '.gemini', 'tmp'),
  depth: 2,
  userAgent: /^GeminiCLI/,
  enters: (name, level) => level === 0 || name === 'chats',
  markOf: (workspace) => createHash('sha256').update(workspace).digest('hex'),
};

/** Older versions write one JSON document, again and again. */
export const geminiCliDocument: Format = { ...geminiCli, rowsAt: ['messages'] };
