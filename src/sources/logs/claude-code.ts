import { basename, dirname, join } from 'node:path';
import type { Body } from '../../core/bytes/body.js';
import type { Logged, ToolCall, Usage } from '../../core/exchange.js';
import { plural } from '../../core/format.js';
import { count, fields, isFields, list, parsed, text, time, type Fields } from '../fields.js';
import { readRange, statsOf, walk, type Tree } from '../files/disk.js';
import type { Row } from '../files/row.js';
import type { Client, Format, Output, RowReader, Summary } from '../format.js';
import { RequestRebuilder } from './claude-requests.js';
import { loggedExchange, titleOf, toolCall, writesOf } from './logged.js';

/** A row's type, or the first key that holds an object. Only plain members come before it, so it is the row's own. */
const KIND = /^\{(?:"(?!type")\w+":(?:"[^"]*"|[\w.]+),)*"(?:type":"([\w-]+)"|(\w+)":\{)/;
const IGNORED =
  /^(attachment|progress|queue-operation|file-history-snapshot|last-prompt|api-request-route|tools-used)$/;
const SESSION_IN_PATH = /([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})(?:\.jsonl$|[\\/]subagents[\\/])/;
const AGENT_LOG = /[\\/]subagents[\\/](?:.*[\\/])?agent-([\w-]+)\.jsonl$/;
const NAME_KEYS: Record<string, string> = { 'custom-title': 'customTitle', 'ai-title': 'aiTitle' };

const notLogged = (count: number): string =>
  `${plural(count, 'request shows', 'requests show')} counters only, because this version of Claude Code does not log what it sends.`;
const notRebuilt = (count: number): string =>
  `${plural(count, 'request')} could not be rebuilt from the log, and ${count === 1 ? 'shows' : 'show'} counters only.`;

function usageOf(saved: Fields): Usage | null {
  const read = count(saved.cache_read_input_tokens);
  const write = count(saved.cache_creation_input_tokens);
  const prompt = count(saved.input_tokens) + read + write;
  const { ephemeral_5m_input_tokens: short, ephemeral_1h_input_tokens: long } = fields(saved.cache_creation);
  const writes = count(short) + count(long) === write ? writesOf(count(short), count(long)) : undefined;
  return prompt > 0 ? { prompt, read, write, output: count(saved.output_tokens), writes } : null;
}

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
  last: Fields;
  startedAt: number;
  request: Body | null;
  compacted: boolean;
  toolCalls: ToolCall[];
  handedOver: boolean;
}

class ClaudeReader implements RowReader {
  readonly #rebuilder = new RequestRebuilder();
  readonly #requests = new Map<unknown, { body: Body | null; startedAt: number }>();
  readonly #replies = new Set<string>();
  /** The oldest versions write sub-agents into the main file. Each row's id leads to the first of its chain. */
  readonly #sidechains = new Map<unknown, string | undefined>();
  readonly #agentName: string | undefined;
  #logsRequests = false;
  #reply: Reply | undefined;
  /** The newest input, and the time of the newest other row that a request must follow. */
  #input: Row | undefined;
  #notBefore = NaN;
  #compacted = false;

  constructor(private readonly output: Output) {
    this.#agentName = output.summary.threadId && agentName(output.path);
  }

  add(row: Row): void {
    const { summary, path } = this.output;
    const head = row.peek(0, 512);
    const [, type, key] = KIND.exec(head) ?? [];
    const inline = !summary.threadId && head.includes('"isSidechain":true');
    if (summary.title && !inline && row.peek(row.length - 1, 1) === '}') {
      // Tool results and attachments are most of a log's bytes.
      if (type === 'user') return this.#addInput(row);
      if (IGNORED.test(type ?? key ?? '')) return;
    }
    const line = row.parse();
    if (!summary.title || line.type !== 'assistant') summarise(summary, line, path);
    if (line.isSidechain === true && !summary.threadId) {
      this.#sidechains.set(line.uuid, text(line.agentId) ?? this.#sidechains.get(line.parentUuid) ?? text(line.uuid));
    }
    if (line.type === 'assistant') this.#addBlock(row, line);
    else if (line.type === 'user') this.#addInput(row);
    else if (line.type === 'api-request') this.#addRequest(line);
    else if (line.type === 'api-request-shape') this.#rebuilder.addShape(line);
    else if (line.type === 'api-request-blob') this.#rebuilder.addBlob(line);
    else if (line.type === 'system' && /^((micro)?compact_boundary|api_error)$/.test(text(line.subtype) ?? '')) {
      this.#compacted ||= line.subtype !== 'api_error';
      this.#notBefore = time(line.timestamp);
    }
  }

  /** Nothing marks a reply's last row, so it is handed over as it stands. Later rows add only to its tool calls. */
  settle(): void {
    const reply = this.#reply;
    if (!reply || reply.handedOver) return;
    reply.handedOver = true;
    const { last, request, startedAt, compacted, toolCalls } = reply;
    const { sessionId, threadId, title } = this.output.summary;
    const message = fields(last.message);
    const logged: Logged = {
      dialect: 'anthropic',
      model: text(message.model) ?? '',
      usage: usageOf(fields(message.usage)),
      replyId: reply.id,
      sessionId,
      threadId: threadId ?? this.#sidechains.get(last.uuid),
      threadName: threadId && (this.#agentName ?? title),
      compacted,
      toolCalls,
    };
    if (!request) this.output.report(this.#logsRequests ? notRebuilt : notLogged);
    this.output.emit(loggedExchange({ startedAt, endedAt: time(last.timestamp), request }, logged));
  }

  #addInput(row: Row): void {
    this.#input = row;
    this.#rebuilder.offer([row]);
  }

  #addRequest(line: Fields): void {
    this.#logsRequests = true;
    this.#requests.set(line.id, { body: this.#rebuilder.rebuild(line), startedAt: time(line.timestamp) });
  }

  #addBlock(row: Row, line: Fields): void {
    const message = fields(line.message);
    const id = text(message.id);
    if (!id || id !== this.#reply?.id) {
      // Notices that Claude Code words itself, such as an API error, are no requests.
      if (message.model === '<synthetic>' || !isFields(message.usage)) return this.#rebuilder.offer([row]);
      if (id && this.#replies.has(id)) return;
      if (id) this.#replies.add(id);
      this.#beginReply(id, line);
    }
    const reply = this.#reply!;
    reply.rows.push(row);
    reply.last = line;
    for (const block of list(message.content)) {
      if (block.type === 'tool_use') reply.toolCalls.push(toolCall(block.name, block.input));
    }
  }

  #beginReply(id: string | undefined, line: Fields): void {
    this.settle();
    const sent = this.#requests.get(line.requestRef);
    this.#requests.delete(line.requestRef);
    const before = [this.#notBefore, time(this.#reply?.last.timestamp), this.#input ? inputTime(this.#input) : NaN];
    const startedAt = sent?.startedAt || Math.max(...before.map((at) => at || 0)) || NaN;
    const request = sent?.body ?? null;
    this.#reply = {
      id,
      rows: [],
      last: line,
      startedAt,
      request,
      compacted: this.#compacted,
      toolCalls: [],
      handedOver: false,
    };
    this.#rebuilder.offer(this.#reply.rows);
    [this.#compacted, this.#input] = [false, undefined];
  }
}

const TIMESTAMP = Buffer.from('","timestamp":"');

/** The row's own date follows its `uuid`, and comes before any in a tool's result. */
function inputTime(row: Row): number {
  const at = row.bytes().indexOf(TIMESTAMP);
  const [, date] = (at >= 44 && /^"uuid":"[^"]{36}","timestamp":"([^"]+)"/.exec(row.peek(at - 44, 96))) || [];
  return time(date ?? row.parse().timestamp);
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
