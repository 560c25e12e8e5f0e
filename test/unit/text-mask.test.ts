import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { maskJson } from '../../src/inspector/export/mask/json-mask.js';
import { TextCipher } from '../../src/inspector/export/mask/text-cipher.js';
import { harEntry, harOf, uuid, write } from '../support/agent-logs.js';
import { agentLoop } from '../support/loop.js';
import { contentOf, diagnoses, exported, scratch } from '../support/exports.js';

describe('masking all text', () => {
  const OPENING = 'Quietly audit the Zürich ledger — 账本 😀 — for "ghost" vendors\tand C:\\temp.';

  async function pair(before: string, after: string, spell = (json: string) => json) {
    const entries = [...agentLoop({ turns: 2, preambleBytes: 8000, stepBytes: 100 })].map((request, turn) => {
      const entry = harEntry(turn, { ...request, system: [{ ...request.system[0], text: [before, after][turn] }] });
      entry.request.postData.text = spell(entry.request.postData.text);
      return entry;
    });
    const path = write(scratch('pair.har'), JSON.stringify(harOf(entries)));
    const { output, summary } = await exported(path, 'har', 'all');
    const original = await diagnoses(path);
    expect(await diagnoses(output)).toEqual(original);
    expect(summary).not.toContain('Masking changed');
    const systems = JSON.parse(readFileSync(output, 'utf8')).log.entries.map(
      ({ request }) => JSON.parse(request.postData.text).system[0].text,
    );
    return { change: original[1].changes[0], systems };
  }

  test.each([
    ['timestamp', 'At 2027-01-02T09:02:20.000Z then', 'At 2027-01-02T09:02:26.000Z then'],
    ['timestamp', 'At 1798880540 then', 'At 1798880546 then'],
    ['timestamp', 'Be kind. Be brief.', 'Be kind. It is 09:02:26. Be brief.'],
    ['date', 'It is Monday, March 1 today', 'It is Tuesday, March 2 today'],
    ['id', `Run ${uuid(0xabcdef12, 0xf)} of many`, `Run ${uuid(0xabcd0f13, 1)} of many`],
    ['counter', 'Step 9 of the plan', 'Step 10 of the plan'],
    ['whitespace', 'one two\nthree four', 'one  two three\u200b four'],
    ['whitespace', 'one\ntwo\nthree', 'one\r\ntwo\r\nthree'],
    ['system changed', 'The café closes early', 'The cafè closes late'],
    ['system changed', '今天关门很早', '今天开门很早'],
  ])('keeps a change of %s at its byte: %j', async (label, before, after) => {
    const escaped = (json: string) =>
      json.replace(/[^\0-\x7f]|\//g, (char) =>
        char === '/' ? '\\/' : `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
      );
    for (const spell of [undefined, escaped]) {
      const { change, systems } = await pair(
        `${OPENING}\n${before}\n${OPENING}`,
        `${OPENING}\n${after}\n${OPENING}`,
        spell,
      );
      expect(change[1]).toBe(label);
      expect(systems.join()).not.toMatch(/audit|ledger|账本|ghost|three|closes|09:02:2|今天/);
    }
  });

  test('keeps any edit at its byte', async () => {
    const words = fc
      .array(fc.constantFrom('ledger', 'le', 'é', '账', ' ', '\n', '"', '/', '\\', '.', '😀', 'Z'), { maxLength: 8 })
      .map((parts) => parts.join(''));
    const property = fc.asyncProperty(words, words, words, async (head, was, is) => {
      await pair(`${OPENING}${head}${was}${OPENING}`, `${OPENING}${head}${is}${OPENING}`);
    });
    await fc.assert(property, { seed: 3, numRuns: 80 });
  });

  test('is no substitution: an unchanged line shows neither its words nor how it begins', async () => {
    const lines = Array.from({ length: 50 }, (_, index) => `secret secret secret number ${100 + index}`).join('\n');
    const masked = (await pair(lines, lines)).systems[0].split('\n');
    expect(new Set(masked.map((line) => line.slice(0, 6))).size).toBe(50);
    expect(new Set(masked.map((line) => line.replace(/\S/g, '.'))).size).toBeGreaterThan(40);
    expect((await pair(lines, lines)).systems[0]).not.toBe(masked.join('\n'));
  });

  test('takes a string of millions of escapes, and a line of millions of characters', () => {
    const mask = (text: string) => JSON.parse(maskJson(JSON.stringify([text]), new TextCipher(new Set())))[0];
    expect(mask('\n'.repeat(8e6)).length).toBe(8e6);
    expect(new Set(mask('A'.repeat(12e6)).slice(-2000)).size).toBe(26);
  });

  test('covers schemas, tool inputs, numbers, errors and replies that are not JSON', async () => {
    const tools = [{ name: 'payroll', input_schema: { properties: { payroll_id: { enum: ['payroll'] } } } }];
    const input = { type: 'payroll', id: 'payroll', salary: 987654321 };
    const messages = [{ role: 'assistant', content: [{ type: 'tool_use', id: 't', name: 'payroll', input }] }];
    const replies = [
      '<h1>No payroll here</h1>',
      '{"error":{"message":"No payroll',
      'event: error\ndata: {"error":"payroll"}\n\n',
    ];
    const entries = replies.map((text, turn) =>
      harEntry(
        turn,
        { model: 'claude-sonnet-4-6', tools, messages },
        {},
        { response: { status: 500, content: { text } } },
      ),
    );
    const { output } = await exported(write(scratch('payroll.har'), JSON.stringify(harOf(entries))), 'har', 'all');
    expect(await contentOf(output)).not.toMatch(/payroll|salary|987654321/);
  });
});
