import { appendFileSync, renameSync, rmSync, truncateSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { RecordingWriter } from '../../src/recording/writer.js';
import { listSessions, watchSessions } from '../../src/sources/catalog.js';
import { MAX_ROW_BYTES } from '../../src/sources/limits.js';
import { openSource } from '../../src/sources/open.js';
import * as logs from '../support/agent-logs.js';
import { lines, shortClaudeLog, uuid, write } from '../support/agent-logs.js';
import { LOOP_START } from '../support/loop.js';
import { scratchFolder } from '../support/recordings.js';
import { drain, readSource, readSources } from '../support/sources.js';

const PATIENT = { timeout: 10_000 };
const idsOf = (exchanges) => exchanges.map((one) => one.logged?.replyId ?? `recorded ${JSON.parse(one.response).id}`);

/** Records the second of `shortClaudeLog`'s replies. */
function record(file: string, session: number, header = {}, more = {}) {
  const writer = new RecordingWriter(file, header);
  writer.append({
    method: 'POST',
    url: 'http://127.0.0.1:9/v1/messages',
    requestHeaders: { 'x-claude-code-session-id': uuid(session) },
    request: Buffer.from('{"messages":[]}'),
    status: 200,
    responseHeaders: {},
    response: Buffer.from(`{"id":"msg_${session}_1"}`),
    startedAt: LOOP_START + 10_050,
    firstByteAt: null,
    endedAt: LOOP_START + 12_010,
    ...more,
  });
  writer.close();
  return file;
}

/** Follows a path as the inspector does. */
async function follow(path: string, dir = scratchFolder()) {
  const source = await openSource(path, { dir });
  const seen = [];
  let reading = Promise.resolve();
  const read = () =>
    (reading = reading.then(() => source.read((one) => seen.push(one), { onRestart: () => seen.splice(0) })));
  onTestFinished(source.watch(read));
  await read();
  return { source, shows: (ids: string[]) => expect.poll(() => idsOf(seen), PATIENT).toEqual(ids) };
}

describe('following', () => {
  test('a half-written line waits for its end', async () => {
    const content = lines(shortClaudeLog(1, 2));
    const { source, exchanges, notices } = await readSource(write(join(scratchFolder(), 'log'), content.slice(0, -40)));
    expect(exchanges).toHaveLength(1);
    expect(notices.join()).toContain('cut off');
    appendFileSync(source.path, content.slice(-40, -1));
    expect(idsOf(await drain(source))).toEqual(['msg_1_1']);
    appendFileSync(source.path, '\n');
    expect(await drain(source)).toEqual([]);
    expect(source.notices.join()).not.toMatch(/cut off|Skipped/);
  });

  test('a line over the limit is skipped and counted', async () => {
    const rows = shortClaudeLog(1, 2);
    const path = write(join(scratchFolder(), 'log'), `${lines(rows.slice(0, 2))}{"long":"`);
    truncateSync(path, MAX_ROW_BYTES + 2 ** 20);
    appendFileSync(path, `"}\n${lines(rows.slice(2))}`);
    const { exchanges, notices } = await readSource(path);
    expect(exchanges).toHaveLength(2);
    expect(notices).toContain('Skipped 1 line longer than 256 MiB.');
  });

  test('sees appends, a first sub-agent, truncation, replacement and deletion', async () => {
    const project = scratchFolder();
    const path = write(join(project, `${uuid(1)}.jsonl`), shortClaudeLog(1, 1));
    const { source, shows } = await follow(path);
    appendFileSync(path, lines(shortClaudeLog(1, 2).slice(2)));
    await shows(['msg_1_0', 'msg_1_1']);
    const helper = shortClaudeLog(1, 2, { agentId: 'a', from: 30 });
    const helperPath = write(join(project, uuid(1), 'subagents', 'agent-a.jsonl'), helper.slice(0, 2));
    await shows(['msg_1_0', 'msg_1_1', 'msg_1_a0']);
    appendFileSync(helperPath, lines(helper.slice(2)));
    await shows(['msg_1_0', 'msg_1_1', 'msg_1_a0', 'msg_1_a1']);
    write(path, shortClaudeLog(1, 1));
    await shows(['msg_1_0', 'msg_1_a0', 'msg_1_a1']);
    renameSync(write(join(project, 'next'), shortClaudeLog(2, 2, { prompt: 'Another' })), path);
    await shows(['msg_2_0', 'msg_2_1', 'msg_1_a0', 'msg_1_a1']);
    expect(source.title).toBe('Another');
    rmSync(path);
    await expect.poll(() => source.notices.join(), PATIENT).toContain('is gone');
  });

  test('a reply that is still streaming waits for its output count, but not for ever', async () => {
    const log = logs.claudeLog(1);
    const asked = (id: string) => log.request(1, id, {}, { keep: 0, tail: [] });
    const block = (id: string, output: number, stop_reason: string | null) => {
      const [row] = log.reply(2, id, logs.anthropicUsage(0, 9000, output));
      return { ...row, message: { ...row.message, stop_reason } };
    };
    const source = await openSource(
      write(join(scratchFolder(), 'log'), [log.user(0, 'Go'), asked('r1'), block('a', 1, null)]),
      { dir: scratchFolder() },
    );
    onTestFinished(source.watch(() => {}));
    expect(await drain(source)).toEqual([]);
    appendFileSync(source.path, lines([block('a', 500, 'end_turn'), asked('r2'), block('b', 1, null)]));
    expect(await drain(source)).toMatchObject([{ logged: { usage: { output: 500 } } }]);
    utimesSync(source.path, 1000, 1000);
    expect(idsOf(await drain(source))).toEqual(['b']);
  });

  test('a document that is written again is read again', async () => {
    const [header, ...messages] = logs.shortGeminiLog('s');
    const path = write(join(scratchFolder(), 'chat.json'), JSON.stringify({ ...header, messages }));
    const { shows } = await follow(path);
    write(path, JSON.stringify({ ...header, messages: [...messages, logs.geminiReply(9, 'g2', 9000, 0)] }));
    await shows(['s-g1', 'g2']);
  });
});

describe('a run that is both logged and recorded', () => {
  const merged = ['msg_1_0', 'recorded msg_1_1', 'msg_1_1', 'msg_1_2'];

  test('is one session, in which the recording of a reply comes before its log', async () => {
    const [home, dir] = [scratchFolder(), scratchFolder()];
    const log = write(join(home, '.claude', 'projects', '-code-shop', `${uuid(1)}.jsonl`), shortClaudeLog(1, 3));
    const recording = record(join(dir, 'a.warmtrace'), 1);
    const other = record(join(dir, 'b.warmtrace'), 2);
    expect(idsOf((await readSource(log, dir)).exchanges)).toEqual(merged);
    expect((await readSources([dir, log])).map(({ exchanges }) => idsOf(exchanges))).toEqual([
      ['recorded msg_2_1'],
      merged,
    ]);
    const listed = await listSessions({ dir, env: { HOME: home, USERPROFILE: home } });
    expect(Object.fromEntries(listed.map(({ path, recordings }) => [path, recordings]))).toEqual({
      [log]: [recording],
      [other]: [other],
    });
  });

  test('is paired by workspace and time where the client sends no session id, unless two logs fit', async () => {
    const [home, dir] = [scratchFolder(), scratchFolder()];
    const chats = join(home, '.gemini', 'tmp', 'shop', 'chats');
    const log = write(join(chats, 'a.jsonl'), [
      ...logs.shortGeminiLog('g', home),
      logs.geminiReply(12, 'g2', 9000, 7900),
    ]);
    const rival = write(join(chats, 'b.jsonl'), logs.shortGeminiLog('h', home));
    const usageMetadata = {
      promptTokenCount: 9000,
      cachedContentTokenCount: 7900,
      candidatesTokenCount: 20,
      thoughtsTokenCount: 5,
    };
    record(
      join(dir, 'a.warmtrace'),
      1,
      { workspace: home },
      {
        url: 'http://127.0.0.1:9/v1beta/models/gemini-2.5-pro:generateContent',
        requestHeaders: { 'user-agent': 'GeminiCLI/0.72.0' },
        response: Buffer.from(JSON.stringify({ id: 'wire', usageMetadata })),
      },
    );
    const catalog = { dir, env: { HOME: home, USERPROFILE: home } };
    for (const path of [log, rival]) utimesSync(path, new Date(), new Date());
    expect(await listSessions(catalog)).toHaveLength(3);
    rmSync(rival);
    expect(await listSessions(catalog)).toHaveLength(1);
    expect(idsOf((await readSource(log, dir)).exchanges)).toEqual(['g-g1', 'recorded wire']);
  });

  test('takes in a recording that begins while the log is open', async () => {
    const dir = join(scratchFolder(), 'recordings');
    const { shows } = await follow(write(join(scratchFolder(), 'log'), shortClaudeLog(1, 1)), dir);
    record(join(dir, 'a.warmtrace'), 1);
    await shows(merged.slice(0, 2));
  });
});

describe('the catalog', () => {
  function user() {
    const home = scratchFolder();
    return { home, shop: join(home, 'shop'), env: { HOME: home, USERPROFILE: home }, dir: join(home, 'recordings') };
  }
  const claudeFolder = (root: string, cwd: string) => join(root, 'projects', cwd.replace(/[^a-z\d]/gi, '-'));

  test("lists a workspace's sessions or all, newest first, by title and without sub-agents", async () => {
    const { home, shop, env, dir } = user();
    const claude = (id: number, cwd: string, options) =>
      write(
        join(claudeFolder(join(home, '.claude'), cwd), `${options.agentId ?? uuid(id)}.jsonl`),
        shortClaudeLog(id, 1, { cwd, ...options }),
      );
    const paths = [
      record(join(dir, 'a.warmtrace'), 9, { title: 'node agent.js', workspace: shop }),
      claude(1, join(shop, 'web'), {}),
      claude(1, shop, { agentId: 'helper' }),
      claude(2, `${shop}-two`, { prompt: 'Elsewhere' }),
      write(
        join(home, '.codex', 'sessions', '2027', '01', '02', 'rollout.jsonl'),
        logs.shortCodexLog('c', { cwd: shop }),
      ),
      write(join(home, '.gemini', 'tmp', 'shop', 'chats', 'session.jsonl'), logs.shortGeminiLog('g', shop)),
      write(join(home, '.pi', 'agent', 'sessions', '--shop--', 'a.jsonl'), logs.shortPiLog('p', shop)),
    ];
    paths.forEach((path, index) => utimesSync(path, 1000, 1000 + index));
    expect(
      (await listSessions({ env, dir, workspaces: [shop] })).map(({ format, title }) => `${format}: ${title}`),
    ).toEqual([
      'pi log: Rename the module',
      'Gemini CLI log: Explain the stock rules',
      'Codex log: Add a tax column',
      'Claude Code log: Fix the cart',
      'Warmtrace recording: node agent.js',
    ]);
    expect(await listSessions({ env, dir })).toHaveLength(6);
  });

  test("honours the clients' home-folder variables", async () => {
    const { home, env, dir } = user();
    write(join(home, 'a', 'projects', 'p', 'log.jsonl'), shortClaudeLog(1, 1));
    write(join(home, 'b', 'sessions', 'log.jsonl'), logs.shortCodexLog('c'));
    write(join(home, 'c', '.gemini', 'tmp', 'p', 'chats', 'log.jsonl'), logs.shortGeminiLog('g'));
    write(join(home, 'd', 'sessions', 'p', 'log.jsonl'), logs.shortPiLog('p'));
    const moved = {
      CLAUDE_CONFIG_DIR: join(home, 'a'),
      CODEX_HOME: join(home, 'b'),
      GEMINI_CLI_HOME: join(home, 'c'),
      PI_CODING_AGENT_DIR: '~/d',
    };
    expect(await listSessions({ env, dir })).toEqual([]);
    expect(await listSessions({ env: { ...env, ...moved }, dir })).toHaveLength(4);
  });

  test('reads only the ends of a long log, and sees the name that it is given there', async () => {
    const { home, env, dir } = user();
    const named = (customTitle: string) => ({ type: 'custom-title', customTitle });
    const half = shortClaudeLog(1, 600);
    const path = write(join(home, '.claude', 'projects', 'p', 'log.jsonl'), [...half, named('In the middle'), ...half]);
    expect(await listSessions({ env, dir })).toMatchObject([{ title: 'Fix the cart' }]);
    appendFileSync(path, lines([named('Checkout'), { type: 'ai-title', aiTitle: 'A guess' }]));
    expect(await listSessions({ env, dir })).toMatchObject([{ title: 'Checkout' }]);
  });

  test('tells of the first session of a client that had no folder, and of the next', async () => {
    const { home, shop, env, dir } = user();
    const onChange = vi.fn();
    onTestFinished(watchSessions({ env, dir, workspaces: [shop] }, onChange));
    for (const day of ['02', '03']) {
      onChange.mockClear();
      write(
        join(home, '.codex', 'sessions', '2027', '01', day, 'rollout.jsonl'),
        logs.shortCodexLog(day, { cwd: shop }),
      );
      await expect.poll(() => onChange.mock.calls.length, PATIENT).toBeGreaterThan(0);
    }
  });
});
