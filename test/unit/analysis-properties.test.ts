import fc from 'fast-check';
import { expect, test } from 'vitest';
import { explainTurn } from '../../src/core/analysis/explain.js';
import { InputError } from '../../src/core/input-error.js';
import { parseTree } from '../../src/core/json/tree.js';
import { assistant, claudeReply, MARK, markLast, play, SYSTEM, text, TOOLS, user } from '../support/traffic.js';

const check = (property, numRuns = 150) => fc.assert(property, { seed: 20270102, numRuns });
const character = fc.constantFrom(...'ab 1"\\/\n\t{}[],:é→', '😀', '😁', '\u0001', '\u2028');
const awkward = fc.string({ unit: character, minLength: 1, maxLength: 300, size: 'max' });
const loops = fc.array(fc.tuple(awkward, awkward), { minLength: 2, maxLength: 6 });

function requestsOf(steps) {
  const messages = [user('Begin.')];
  return steps.map(([said, result], index) => {
    const id = `toolu_${index}`;
    messages.push(
      assistant(text(said), { type: 'tool_use', id, name: 'Read', input: { 2: said, 1: index } }),
      user({ type: 'tool_result', tool_use_id: id, content: result }),
    );
    return {
      model: 'claude-sonnet-4-6',
      tools: TOOLS,
      system: [text(SYSTEM, MARK)],
      messages: markLast([...messages]),
    };
  });
}

const healthy = (bodies) =>
  bodies.map((body, index) => [body, claudeReply(index && 2900 + index * 100, index ? 100 : 3000)]);
const asciiOnly = (json) =>
  json.replace(/[^\0-~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

function rewrite(value, change, key = '') {
  if (typeof value !== 'object' || key === 'input' || key === 'input_schema') return value;
  if (Array.isArray(value))
    return change(
      value.map((item) => rewrite(item, change)),
      key,
    );
  return change(
    Object.fromEntries(Object.entries(value).map(([name, member]) => [name, rewrite(member, change, name)])),
    key,
  );
}

const RESPELLINGS = [
  (request) => JSON.stringify(request, null, 2),
  (request) => asciiOnly(JSON.stringify(request)).replaceAll('/', '\\/'),
  (request) =>
    JSON.stringify(
      rewrite(request, (one) => (Array.isArray(one) ? one : Object.fromEntries(Object.entries(one).reverse()))),
    ),
  (request) =>
    JSON.stringify(
      rewrite(request, (one, key) =>
        key === 'content' && one.length === 1 && Object.keys(one[0]).join() === 'type,text' ? one[0].text : one,
      ),
    ),
  (request) =>
    JSON.stringify(
      rewrite(request, (one) =>
        one.type === 'tool_result' ? { ...one, content: [text(one.content)], is_error: false } : one,
      ),
    ),
  (request) =>
    JSON.stringify({
      ...request,
      system: SYSTEM,
      metadata: { user_id: 'x' },
      temperature: 0.3,
      tool_choice: { type: 'auto' },
    }),
  (request) => `\ufeff${JSON.stringify(request)}\r\n`,
];

test('an append-only loop has no change, however each request is spelled', () => {
  check(
    fc.property(
      loops,
      fc.array(fc.constantFrom(JSON.stringify, ...RESPELLINGS), { minLength: 6, maxLength: 6 }),
      (steps, spellings) => {
        const { turns } = play(healthy(requestsOf(steps).map((request, index) => spellings[index](request))));
        for (const turn of turns.slice(1)) {
          expect([turn.parent?.index, turn.verdict, turn.changes, turn.predictedRead]).toEqual([
            turn.index - 1,
            'hit',
            [],
            turn.usage.read,
          ]);
        }
      },
    ),
  );
});

test('a planted edit is found at its exact byte', () => {
  const places = [
    (request) => [request.system[0], 'text', 'system[0].text'],
    (request) => [request.tools[1], 'description', 'tools[1].description'],
    (request) => [request.messages[1].content[0], 'text', 'messages[1].content[0].text'],
    (request) => [request.messages[2].content[0], 'content', 'messages[2].content[0].content'],
  ];
  check(
    fc.property(
      loops,
      fc.constantFrom(...places),
      fc.nat(),
      character,
      fc.boolean(),
      (steps, placeIn, where, planted, escaped) => {
        const requests = requestsOf(steps);
        const spell = (request) => Buffer.from((escaped ? asciiOnly : String)(JSON.stringify(request)));
        const edited = structuredClone(requests.at(-1));
        const [holder, key, path] = placeIn(edited);
        const characters = [...holder[key]];
        fc.pre(characters[where % characters.length] !== planted);
        holder[key] = characters.with(where % characters.length, planted).join('');
        const [clean, body] = [spell(requests.at(-1)), spell(edited)];

        const turn = play([...healthy(requests.slice(0, -1).map(spell)), [body, claudeReply(0, 4000)]]).turns.at(-1);
        expect([turn.verdict, turn.change.path, turn.change.offset]).toEqual([
          'miss',
          path,
          body.findIndex((byte, at) => byte !== clean[at]),
        ]);
      },
    ),
    300,
  );
});

test('a body read from its new bytes alone equals the body read whole', () => {
  const damage = fc.array(
    fc.tuple(fc.nat(), fc.nat(40), fc.constantFrom('', '"', ']', '[', '},{', '\x01', '"system":[', '\\', ' ')),
    { maxLength: 2 },
  );
  const outlineOf = (session) => {
    const turn = session.turns.at(-1);
    const prompt = session.promptOf(turn);
    return [
      turn.problem,
      prompt?.blocks.map(({ hash }, index) => [hash, prompt.locate(index), prompt.textOf(index)]),
      prompt?.markers,
    ];
  };
  check(
    fc.property(loops, damage, (steps, cuts) => {
      const bodies = requestsOf(steps).map((request) =>
        JSON.stringify({
          ...request,
          tools: request.tools.map((one) => ({ ...one, description: 'Reads a file of the project.' })),
          system: 'Be brief. '.repeat(20),
        }),
      );
      const last = cuts.reduce(
        (body, [at, length, inserted]) =>
          body.slice(0, at % body.length) + inserted + body.slice((at % body.length) + length),
        bodies.at(-1),
      );
      expect(outlineOf(play(healthy(bodies.with(-1, last))))).toEqual(outlineOf(play(healthy([last]))));
    }),
    500,
  );
});

test('the tree accepts what JSON.parse accepts, with the same values', () => {
  const valueOf = (node) =>
    node.kind === 'object'
      ? Object.fromEntries(node.keys.map((key, index) => [key, valueOf(node.children[index])]))
      : node.kind === 'array'
        ? node.items.map(valueOf)
        : JSON.parse(node.raw);
  const outcome = (read) => {
    try {
      return { value: read() };
    } catch (error) {
      if (error instanceof InputError || error instanceof SyntaxError) return 'refused';
      throw error;
    }
  };
  check(
    fc.property(
      fc.json(),
      fc.nat(),
      fc.constantFrom('', '', ',', '"', '}', '0', '-', '\\', ' '),
      (json, at, inserted) => {
        const bytes = Buffer.from(json.slice(0, at % json.length) + inserted + json.slice(at % json.length));
        expect(outcome(() => valueOf(parseTree(bytes)))).toEqual(outcome(() => JSON.parse(bytes.toString())));
      },
    ),
    2000,
  );
});

test('no shape of request or reply throws, in any dialect', () => {
  const keys =
    'model messages input contents parts tools system content role type text usage choices delta message output response id name function tool_calls candidates usageMetadata input_tokens prompt_tokens cache_control cachePoint error'.split(
      ' ',
    );
  const { shape } = fc.letrec((tie) => ({
    shape: fc.dictionary(fc.constantFrom(...keys), tie('value'), { maxKeys: 6, size: 'max' }),
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, 0, 2000, -1, true, '', 'user', 'assistant', 'tool_use', 'claude-sonnet-4-6'),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.array(tie('shape'), { maxLength: 3 }),
      tie('shape'),
    ),
  }));
  const url = fc.constantFrom(
    '/v1/messages',
    '/chat/completions',
    '/v1/responses',
    '/models/m:generateContent',
    '/model/m/converse',
  );
  check(
    fc.property(
      url,
      fc.array(fc.tuple(shape, fc.oneof(shape, fc.constant(claudeReply(0, 2000)))), { minLength: 1, maxLength: 4 }),
      (path, rows) => {
        const session = play(rows, { url: path });
        expect(session.turns.map((turn) => typeof explainTurn(turn).sentence)).toEqual(rows.map(() => 'string'));
        expect(
          JSON.stringify([session.findings().map(({ title }) => title), session.clocks().map(({ tokens }) => tokens)]),
        ).not.toContain('null');
      },
    ),
    1500,
  );
});
