import { basename, dirname, join } from 'node:path';
import type { ToolCall, Usage } from '../../core/exchange.js';
import { count, fields, text, time, type Fields } from '../fields.js';
import { statsOf, walk, type Tree } from '../files/disk.js';
import type { Row } from '../files/row.js';
import type { Client, Format, Output, RowReader, Summary } from '../format.js';
import { loggedExchange, titleOf, toolCall } from './logged.js';

/** A row's date and types, as Codex writes them. */
const HEAD = /^\{"timestamp":"([^"]+)",(?:"ordinal":\d+,)?"type":"(\w+)","payload":\{(?:"type":"(\w+)")?/;
const WORTH_PARSING = /^(session_meta|turn_context|token_usage_record|token_count|message|\w+_call)$/;
const DAY_FOLDER = /[\\/]\d{4}[\\/]\d\d[\\/]\d\d$/;

function summarise(summary: Summary, row: Fields): void {
  const payload = fields(row.payload);
  if (payload.role === 'user') summary.title ??= titleOf(payload.content);
  // A fork repeats its parent's `session_meta` after its own.
  if (row.type !== 'session_meta' || summary.sessionId) return;
  const { subagent } = fields(payload.source);
  const about = { ...fields(fields(subagent).thread_spawn), ...payload } as Fields;
  const id = text(payload.id);
  const root = [payload.session_id, about.parent_thread_id].map(text).find((one) => one && one !== id);
  summary.workspace = text(payload.cwd);
  summary.sessionId = subagent && root ? root : id;
  if (!subagent || !root) return;
  summary.threadId = id;
  summary.threadName = titleOf(about.agent_nickname ?? about.agent_role ?? about.agent_path ?? subagent);
}

function usageOf(saved: Fields): Usage | null {
  const prompt = count(saved.input_tokens);
  const write = count(saved.cache_write_input_tokens) || null;
  return prompt > 0
    ? { prompt, read: count(saved.cached_input_tokens), write, output: count(saved.output_tokens) }
    : null;
}

class CodexReader implements RowReader {
  #model = '';
  /** The oldest session whose history this file repeats. */
  #origin = '';
  #hasRecords = false;
  #compacted = false;
  /** When the newest input was logged, and when the request that is being answered began. */
  #inputAt = NaN;
  #startedAt: number | undefined;
  #outputAt: number | undefined;
  #toolCalls: ToolCall[] = [];
  /** Old versions log a reply's counters before its items. These are the calls of such a reply. */
  #lateCalls: ToolCall[] | null = null;
  readonly #totals = new Set<string>();

  constructor(private readonly output: Output) {}

  add(row: Row): void {
    const [, timestamp, type, kind] = HEAD.exec(row.peek(0, 160)) ?? [];
    const skim = type && !WORTH_PARSING.test(kind ?? type) && row.whole;
    const line = skim ? { timestamp, type, payload: { type: kind } } : row.parse();
    const payload = fields(line.payload);
    const at = time(line.timestamp);
    summarise(this.output.summary, line);
    if (line.type === 'response_item') this.#item(payload, at);
    else if (line.type === 'session_meta') this.#origin = text(payload.forked_from_id ?? payload.id) ?? '';
    else if (line.type === 'turn_context') this.#model = text(payload.model) ?? this.#model;
    else if (line.type === 'compacted') [this.#compacted, this.#inputAt] = [true, at];
    else if (line.type === 'token_usage_record') this.#record(payload, at);
    else if (payload.type === 'token_count') this.#runningTotal(fields(payload.info), at);
    else if (payload.type === 'turn_aborted' || payload.type === 'task_started') this.#forgetReply();
  }

  #item(item: Fields, at: number): void {
    const type = text(item.type) ?? '';
    if (type.endsWith('_output') || (type === 'message' && item.role !== 'assistant') || type === 'agent_message') {
      if (item.role === 'user') this.#forgetReply();
      [this.#inputAt, this.#lateCalls] = [at, null];
    } else if (type === 'message' || type === 'reasoning' || type.endsWith('_call')) {
      if (!this.#lateCalls) [this.#startedAt, this.#outputAt] = [this.#startedAt ?? this.#inputAt, at];
      if (!type.endsWith('_call') || type === 'web_search_call') return;
      const input = item.arguments ?? item.action ?? item.input;
      // In code mode a call is a script, and the command inside it says more.
      const command = /\bcmd:\s*["'`](.*?)(?<!\\)["'`]/.exec(text(item.input)?.slice(0, 400) ?? '')?.[1];
      (this.#lateCalls ?? this.#toolCalls).push(toolCall(item.name ?? type, command ?? input));
    }
  }

  #record(record: Fields, at: number): void {
    this.#hasRecords = true;
    const { threadId, sessionId } = this.output.summary;
    // A sub-agent that was forked replays its parent's records.
    if (threadId && text(record.thread_id) && record.thread_id !== threadId) return this.#forgetReply();
    this.#model = text(record.model) ?? this.#model;
    this.#reply(text(record.response_id) ?? `${sessionId} ${at}`, fields(record.usage), at);
  }

  /** Repeated until the next reply, and replayed by forks, so the running total is what names a reply. */
  #runningTotal(info: Fields, at: number): void {
    const total = fields(info.total_token_usage);
    const id = `${this.#origin} ${count(total.input_tokens)} ${count(total.output_tokens)}`;
    const usage = fields(info.last_token_usage);
    if (this.#hasRecords || this.#totals.has(id) || count(usage.input_tokens) === 0) return;
    this.#totals.add(id);
    // It may be logged only after the reply's tools have run.
    this.#reply(id, usage, this.#outputAt ?? at);
  }

  #reply(replyId: string, usage: Fields, endedAt: number): void {
    const { sessionId, threadId, threadName } = this.output.summary;
    const toolCalls = this.#toolCalls;
    this.output.emit(
      loggedExchange(
        { startedAt: this.#startedAt ?? this.#inputAt, endedAt },
        {
          dialect: 'openai-responses',
          model: this.#model,
          usage: usageOf(usage),
          replyId,
          sessionId,
          threadId,
          threadName,
          compacted: this.#compacted,
          toolCalls,
        },
      ),
    );
    this.#lateCalls = this.#outputAt === undefined && !this.#hasRecords ? toolCalls : null;
    this.#compacted = false;
    if (!(this.#inputAt > endedAt)) this.#inputAt = endedAt;
    this.#forgetReply();
  }

  #forgetReply(): void {
    [this.#startedAt, this.#outputAt, this.#toolCalls] = [undefined, undefined, []];
  }
}

/** A sub-agent has a rollout of its own, in the folder of the day on which it began. */
function laterRollouts(path: string): Tree {
  const day = dirname(path);
  if (!DAY_FOLDER.test(day)) return walk(day, 0);
  // Folders are named in local time, and a sub-agent may begin just before the session's next row is written.
  const lastDay = new Date((statsOf(path)?.mtimeMs ?? 0) + 2 * 86_400_000).toISOString().slice(0, 10);
  const dateOf = (folder: string): string => folder.slice(-10).replace(/[\\/]/g, '-');
  const months = walk(dirname(dirname(dirname(day))), 3, (_name, level) => level < 2).folders;
  const days = months
    .filter((month) => month >= dirname(day) && month.length === dirname(day).length)
    .flatMap((month) => walk(month, 1, (name) => join(month, name) >= day && dateOf(join(month, name)) <= lastDay));
  return {
    files: days.flatMap((tree) => tree.files).filter((file) => basename(file) > basename(path).slice(0, 27)),
    folders: days.flatMap((tree) => tree.folders),
  };
}

export const codex: Format & Client = {
  name: 'Codex log',
  recognises: (row) =>
    'payload' in row && /^(session_meta|turn_context|response_item|event_msg)$/.test(text(row.type) ?? ''),
  summarise,
  reader: (output) => new CodexReader(output),
  threads: laterRollouts,
  folder: (env, home) => join(env.CODEX_HOME || join(home, '.codex'), 'sessions'),
  depth: 3,
};
