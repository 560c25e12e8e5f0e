import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { fieldClue, toolClue } from '../../src/inspector/locate/name-clues.js';
import { search } from '../../src/inspector/locate/search.js';
import { textClue } from '../../src/inspector/locate/text-clue.js';
import { scratchFolder } from '../support/recordings.js';
import { writeFiles } from '../support/workspace.js';

const INTRO = 'You are a careful assistant for the billing team.';
const clock = (
  template = `${INTRO}\nCurrent time: @\nAnswer briefly.`,
  values = ['2027-01-02T09:02:20.000Z', '2027-01-02T09:02:26.000Z'],
) => textClue(template.replace('@', values[0]), template.replace('@', values[1]), true);
const TEMPLATE = 'const system = `' + INTRO + '\nCurrent time: ${new Date().toISOString()}\nAnswer briefly.`;\n';

async function find(files, clue = clock(), callSite = null, folder = '') {
  const root = writeFiles(scratchFolder(), files);
  const query = { clue, callSite: callSite && { ...callSite, file: join(root, callSite.file) } };
  const [located] = await search([query], { roots: [join(root, folder)] });
  return { ...located, places: located.candidates.map((one) => `${one.relativePath}:${one.line}`) };
}

describe('a value put into text', () => {
  test('is marked by line and columns', async () => {
    const { match, candidates } = await find({ 'src/agent.ts': TEMPLATE });
    expect(match).toBe('certain');
    const [{ relativePath, line, column, endColumn }] = candidates;
    expect([relativePath, line]).toEqual(['src/agent.ts', 2]);
    expect(TEMPLATE.split('\n')[1].slice(column - 1, endColumn - 1)).toBe('${new Date().toISOString()}');
  });

  test.each([
    [
      'f-strings in brackets',
      'a.py',
      `system = (\n  "${INTRO}\\n"\n  f"Current time: {now}\\n"\n  f"Answer briefly."\n)`,
      3,
    ],
    [
      'concatenation',
      'a.js',
      `const s = '${INTRO}\\n' +\n  'Current ' +\n  'time: ' + now() +\n  '\\nAnswer briefly.';`,
      3,
    ],
    ['escapes on one line', 'a.ts', `// x\nconst s = \`${INTRO}\\nCurrent time: \${now}\\nAnswer briefly.\`;`, 2],
    ['a format string', 'a.go', `package a\n\nvar s = fmt.Sprintf("%s\\nCurrent time: %s\\n%s", intro, now, rest)`, 3],
    [
      'a prompt file with CRLF and a BOM',
      'p.j2',
      `\uFEFF${INTRO}\r\nCurrent time: {{ now }}\r\nAnswer briefly.\r\n`,
      2,
    ],
    ['a joined list', 'a.ts', `const s = [\n  intro,\n  \`Current time: \${now}\`,\n  rest,\n].join('\\n');`, 3],
    ['Ruby', 'a.rb', `s = <<~TEXT\n  ${INTRO}\n  Current time: #{Time.now}\nTEXT`, 3],
  ])('is found in %s', async (_, file, source, line) => {
    const found = await find({ [file]: source });
    expect([found.match, found.places[0]]).toEqual(['certain', `${file}:${line}`]);
  });

  test.each([
    [
      'a one-word label',
      `${INTRO}\nDate: @`,
      ['Sat Jan 02 2027 09:02:20', 'Sat Jan 02 2027 09:02:26'],
      '`${intro}\\nDate: ${new Date()}`',
    ],
    [
      'a tag',
      `${INTRO}\n<request>@</request>`,
      ['ab12cd34-9f', 'ab9e77c1-03'],
      '`${intro}\\n<request>${id}</request>`',
    ],
    [
      'Chinese',
      '你是一个助手。\n当前时间是@，请简短回答。',
      ['09:02:20', '09:02:26'],
      'f"{intro}\\n当前时间是{now}，请简短回答。"',
    ],
    ['the very start', '@ is the time right now.', ['09:02:20', '09:02:26'], '`${now} is the time right now.`'],
    [
      'a second value on its line',
      `${INTRO}\nUser Ada Lovelace, step @`,
      ['7', '8'],
      '`${intro}\\nUser ${name}, step ${step}`',
    ],
    [
      'JSON text',
      '{\n "description": "Runs a query.\\nSchema as of @"\n}',
      ['09:02:20', '09:02:26'],
      '`Runs a query.\\nSchema as of ${now}`',
    ],
  ])('is found after %s, and not in the long text beside it', async (_, template, values, source) => {
    const found = await find({ 'intro.md': INTRO, 'agent.ts': `// agent\nsend(${source});` }, clock(template, values));
    expect([found.match, found.places[0]]).toEqual(['certain', 'agent.ts:2']);
  });
});

test('an edited rules file is found at the edited line', async () => {
  const before = '# Rules\n\n- Use tabs in every file.\n- Run the linter before you commit.\n';
  const after = before.replace('\n- Run', '\n- Never touch the ledger schema.\n- Run');
  const found = await find({ 'CLAUDE.md': after }, textClue(`Contents:\n${before}`, `Contents:\n${after}`, false));
  expect([found.match, found.places]).toEqual(['certain', ['CLAUDE.md:4']]);
});

test('equal lines are offered as a choice, which a call site settles', async () => {
  const files = { 'a.ts': TEMPLATE, 'b.ts': `${TEMPLATE}send(system);\n` };
  expect(await find(files)).toMatchObject({ match: 'several', places: ['a.ts:2', 'b.ts:2'] });
  const called = await find(files, clock(), { file: 'b.ts', line: 4, column: 1 });
  expect(called).toMatchObject({ match: 'certain', places: ['b.ts:2', 'a.ts:2', 'b.ts:4'] });
});

test('source outranks its tests and its build', async () => {
  const found = await find({ 'dist/a.js': TEMPLATE, 'a.test.ts': TEMPLATE, 'src/a.ts': TEMPLATE });
  expect([found.match, found.places[0]]).toEqual(['certain', 'src/a.ts:2']);
});

test('ignored files, dependencies, binaries and logs are not searched', async () => {
  const found = await find({
    '.gitignore': 'generated/\n*.tmp\n',
    'generated/a.ts': TEMPLATE,
    'lib/.gitignore': '/old.ts\n',
    'lib/old.ts': TEMPLATE,
    'lib/a.tmp': TEMPLATE,
    'node_modules/x/a.js': TEMPLATE,
    'env/pyvenv.cfg': '',
    'env/a.py': TEMPLATE,
    'a.bin': `\0${TEMPLATE}`,
    'run.log': TEMPLATE,
    'other.ts': 'const time = `${now}`; // the current plan',
  });
  expect(found).toMatchObject({ match: 'none', candidates: [], note: expect.stringContaining('No line') });
});

test('the nearest .gitignore has the last word, and the repository’s holds in a subfolder', async () => {
  const files = {
    '.git/HEAD': '',
    '.gitignore': '*.gen.ts',
    'app/.gitignore': '!b.gen.ts',
    'app/a.gen.ts': TEMPLATE,
    'app/b.gen.ts': TEMPLATE,
  };
  expect((await find(files, clock(), null, 'app')).places).toEqual(['b.gen.ts:2']);
});

test('a cause without a change goes to the call site, but only inside the workspace', async () => {
  const files = { 'app/a.ts': 'one\n  await send();\n', 'outside.ts': 'one\nprivate\n' };
  const inside = await find(files, null, { file: 'app/a.ts', line: 2, column: 9 }, 'app');
  expect(inside).toMatchObject({ match: 'certain', candidates: [{ line: 2, column: 9, preview: 'await send();' }] });
  expect(await find(files, null, { file: 'outside.ts', line: 2, column: 1 }, 'app')).toMatchObject({
    match: 'none',
    candidates: [],
  });
});

describe('tools and fields', () => {
  const all = ['Read', 'Grep', 'Edit'];
  const list = `const tools = [\n${all.map((name) => `  { name: '${name}' },\n`).join('')}];\n`;

  test('a reorder leads to the line that orders the tools', async () => {
    const found = await find(
      { 'a.ts': `${list}names.sort();\nsend({ tools: shuffle(tools) });` },
      toolClue(['Grep', 'Read'], all, true),
    );
    expect([found.match, found.places]).toEqual(['certain', ['a.ts:7', 'a.ts:2']]);
  });

  test('a reorder leads to the line that lists the tools', async () => {
    const source = "const READ = { name: 'Read' };\nconst tools = late ? [GREP, READ] : [READ, GREP];";
    expect((await find({ 'a.ts': source }, toolClue(['Grep', 'Read'], all, true))).places[0]).toBe('a.ts:2');
  });

  test('an added tool leads to its definition or its MCP server', async () => {
    expect(await find({ 'a.ts': list }, toolClue(['Edit'], all, false))).toMatchObject({
      match: 'certain',
      places: ['a.ts:4'],
    });
    const mcp = await find(
      { '.mcp.json': '{"mcpServers": {\n"ledger": {}}}' },
      toolClue(['mcp__ledger__sum'], all, false),
    );
    expect(mcp).toMatchObject({ match: 'certain', places: ['.mcp.json:2'] });
  });

  test('a model switch leads to the new name', async () => {
    const found = await find(
      { 'a.ts': "const fast = 'gpt-5.6';\nsend({ model: fast });", 'b.ts': 'const model = 1;' },
      fieldClue('model', 'gpt-5.6'),
    );
    expect(found).toMatchObject({ match: 'certain', places: ['a.ts:1'] });
  });
});
