import { basename, dirname, join } from 'node:path';
import type { Body } from '../../core/bytes/body.js';
import { anthropicUsage } from '../../core/dialects/anthropic.js';
import type { Logged, ToolCall } from '../../core/exchange.js';
import { plural } from '../../core/format.js';
import { fields, isFields, list, parsed, text, time, type Fields } from '../fields.js';
import { readRange, statsOf, walk, type Tree } from '../files/disk.js';
import type { Row } from '../files/row.js';
import type { Client, Format, Output, RowReader, Summary } from '../format.js';
import { PartStore } from './claude-parts.js';
import { RequestRebuilder } from './claude-requests.js';
import { skim, timeOf } from './claude-skim.js';
import { loggedExchange, titleOf, toolCall } from './logged.js';

const SESSION_IN_PATH = /([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})(?:\.jsonl$|[\\/]subagents[\\/])/;
const AGENT_LOG = /[\\/]subagents[\\/](?:.*[\\/])?agent-([\w-]+)\.jsonl$/;
const NAME_KEYS: Record<string, string> = { 'custom-title': 'customTitle', 'ai-title': 'aiTitle' };

const notLogged = (count: number): string =>
  `${plural(count, 'request shows', 'requests show')} counters only, because the log does not hold what was sent.`;
const notRebuilt = (count: number): string =>
  `${plural(count, 'request')} could not be rebuilt from the log, and ${count === 1 ? 'shows' : 'show'} counters only.`;

function summarise(summary: Summary, row: Fields, path: string): void {
  summary.workspace ??= text(row.cwd);
  if (!summary.sessionId) {
    // A resumed session begins with rows that keep the id of the one before, and only its file's name is its own.
    summary.sessionId = SESSION_IN_PATH.exec(path)?.[1] ?? text(row.sessionId);
    summary.threadId = AGENT_LOG.exec(path)?.[1] ?? text(row.agentId);
  }
  if (row.type === 'user' && !row.isMeta && !row.isCompactSummary)
    summary.title ??= titleOf(fields(row.message).content);
  const name = titleOf(row[NAME_KEYS[text(row.type) ?? ''] ?? '']);
  if (name && (row.type === 'custom-title' || !summary.named)) summary.title = name;
  summary.named ||= row.type === 'custom-title';
}

/** What the sub-agent was asked to do, from the small file beside its log. */
function agentName(path: string): string | undefined {
  const file = path.replace(/\.jsonl$/, '.meta.json');
  const about = fields(statsOf(file)?.isFile() && parsed(readRange(file, 0, 2 ** 16).toString()));
  return titleOf(about.description ?? about.agentType);
}

/** A reply has a row for each of its blocks, and its first tools' results may come between them. */
interface Reply {
  id: string | undefined;
  rows: Row[];
  /** Its last row, and the others that may call a tool. */
  unread: Row[];
  /** The newest row that it must have followed. */
  inputAt: number;
  compacted: boolean;
  toolCalls: ToolCall[];
  handedOver: boolean;
}

class ClaudeReader implements RowReader {
  readonly #parts = new PartStore();
  readonly #rebuilder = new RequestRebuilder(this.#parts);
  readonly #requests = new Map<unknown, { body: Body | null; startedAt: number }>();
  readonly #replies = new Set<string>();
  /** The oldest versions write sub-agents into the main file. Each row's id leads to the first of its chain. */
  readonly #sidechains = new Map<unknown, string | undefined>();
  readonly #agentName: string | undefined;
  #logsRequests = false;
  #reply: Reply | undefined;
  /** The newest input, and the time of the newest other row that a request must follow. */
  #input: Row | undefined;
  #notBefore = 0;
  #compacted = false;
  #wordsOnly: Row | undefined;

  constructor(private readonly output: Output) {
    this.#agentName = output.summary.threadId && agentName(output.path);
  }

  add(row: Row): void {
    if (this.#skim(row)) return;
    const { summary, path } = this.output;
    const line = row.parse();
    summarise(summary, line, path);
    if (line.type === 'api-request' || line.type === 'system' || line.type === 'cost-state') this.settle();
    if (line.isSidechain === true && !summary.threadId) {
      this.#sidechains.set(line.uuid, text(line.agentId) ?? this.#sidechains.get(line.parentUuid) ?? text(line.uuid));
    }
    if (line.type === 'assistant') this.#addBlock(row, text(fields(line.message).id), true);
    else if (line.type === 'user') this.#addInput(row);
    else if (line.type === 'api-request') this.#addRequest(line);
    else if (line.type === 'api-request-shape' || line.type === 'api-request-blob') this.#parts.add(row);
    else if (line.type === 'system' && /^((micro)?compact_boundary|api_error)$/.test(text(line.subtype) ?? '')) {
      this.#compacted ||= line.subtype !== 'api_error';
      this.#notBefore = time(line.timestamp) || 0;
    }
  }

  /** Versions that log their requests give the last row of a reply its stop reason and its output count. */
  get unfinished(): boolean {
    const { handedOver = true, rows = [] } = this.#reply ?? {};
    return this.#logsRequests && !handedOver && !fields(rows.at(-1)?.parse().message).stop_reason;
  }

  /** Hands the reply over as it stands. Later rows add only to its tool calls. */
  settle(): void {
    const reply = this.#reply;
    let last: Fields | undefined;
    for (const row of reply?.unread.splice(0) ?? []) {
      const line = row.parse();
      if (line.message) last = line;
      for (const block of list(fields(line.message).content)) {
        if (block.type === 'tool_use') reply!.toolCalls.push(toolCall(block.name, block.input));
      }
    }
    if (reply && last && !reply.handedOver) this.#handOver(reply, last);
  }

  /** Deals with the rows that make up most of a log from their first bytes. False where a row must be parsed. */
  #skim(row: Row): boolean {
    const { title, threadId } = this.output.summary;
    const skimmed = title ? skim(row, threadId !== undefined) : undefined;
    if (!skimmed) return false;
    if (skimmed.replyId) this.#addBlock(row, skimmed.replyId, skimmed.kind === 'block');
    else if (skimmed.kind === 'input') this.#addInput(row);
    else if (skimmed.kind === 'part') this.#parts.add(row);
    return true;
  }

  #addInput(row: Row): void {
    this.#input = row;
    this.#parts.offer([row]);
  }

  #addRequest(line: Fields): void {
    this.#logsRequests = true;
    this.#requests.set(line.id, { body: this.#rebuilder.rebuild(line), startedAt: time(line.timestamp) });
  }

  #addBlock(row: Row, id: string | undefined, mayCall: boolean): void {
    if (!id || id !== this.#reply?.id) {
      if (id && this.#replies.has(id)) return;
      if (id) this.#replies.add(id);
      this.settle();
      const inputAt = Math.max(this.#notBefore, (this.#input && timeOf(this.#input)) || 0) || NaN;
      this.#reply = { id, rows: [], unread: [], inputAt, compacted: this.#compacted, toolCalls: [], handedOver: false };
      this.#parts.offer(this.#reply.rows);
      [this.#compacted, this.#input] = [false, undefined];
    }
    // Each row repeats the counters, so one of text or thinking matters only while it is the last.
    const { rows, unread } = this.#reply;
    if (unread.at(-1) === this.#wordsOnly) unread.pop();
    if (!mayCall) this.#wordsOnly = row;
    rows.push(row);
    unread.push(row);
  }

  #handOver(reply: Reply, last: Fields): void {
    reply.handedOver = true;
    const message = fields(last.message);
    const endedAt = time(last.timestamp);
    // A notice that Claude Code words itself, such as an API error, is no request.
    if (message.model === '<synthetic>' || !isFields(message.usage)) {
      this.#compacted ||= reply.compacted;
      this.#notBefore = reply.inputAt || 0;
      return;
    }
    const { sessionId, threadId, title } = this.output.summary;
    const usage = anthropicUsage(message.usage);
    const logged: Logged = {
      dialect: 'anthropic',
      model: text(message.model) ?? '',
      usage: usage?.prompt ? usage : null,
      // The skimmed id is a view that would keep its row's whole head in memory.
      replyId: text(message.id),
      sessionId,
      threadId: threadId ?? this.#sidechains.get(last.uuid),
      threadName: threadId && (this.#agentName ?? title),
      compacted: reply.compacted,
      toolCalls: reply.toolCalls,
    };
    const sent = this.#requests.get(last.requestRef);
    this.#requests.delete(last.requestRef);
    this.#notBefore = Math.max(this.#notBefore, endedAt || 0);
    const problem = sent?.body ? undefined : this.#logsRequests ? notRebuilt : notLogged;
    const startedAt = sent?.startedAt || reply.inputAt;
    this.output.emit(loggedExchange({ startedAt, endedAt, request: sent?.body }, logged), problem);
  }
}

/** Now in `SESSION/subagents`, and in earlier versions beside the session's own log. */
function subagentLogs(path: string, sessionId: string): Tree {
  const own = walk(join(dirname(path), basename(sessionId), 'subagents'), 2);
  const files = [...own.files, ...walk(dirname(path), 0).files];
  return { files: files.filter((file) => /^agent-.*\.jsonl$/.test(basename(file))), folders: own.folders };
}

export const claudeCode: Format & Client = {
  name: 'Claude Code log',
  recognises: (row) =>
    ('parentUuid' in row && 'type' in row) ||
    ('sessionId' in row && /^(user|assistant|api-request.*|queue-operation)$/.test(text(row.type) ?? '')) ||
    (row.type === 'assistant' && isFields(fields(row.message).usage)),
  summarise,
  reader: (output) => new ClaudeReader(output),
  threads: subagentLogs,
  folder: (env, home) => join(env.CLAUDE_CONFIG_DIR || join(home, '.claude'), 'projects'),
  depth: 1,
  // A project's folder is its path with dashes, which is cut short where it is long.
  enters: (name, _level, workspaces) =>
    workspaces?.some((path) =>
      name.toLowerCase().startsWith(
        path
          .replace(/[^a-z\d]/gi, '-')
          .slice(0, 200)
          .toLowerCase(),
      ),
    ) ?? true,
};
