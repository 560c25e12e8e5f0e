import { expect, test } from 'vitest';
import { scriptedSession, writeStory } from '../support/scripted-session.js';
import { eventually, scratchRecording, useChromium } from './inspector.js';

const { inspect } = useChromium();

async function openWhatIf(file: string, options?) {
  const inspector = await inspect(file, options);
  await inspector.tab('What If');
  const card = (name: string) => inspector.page.getByRole('region', { name });
  return { ...inspector, card, textOf: (name: string) => () => card(name).innerText() };
}

function story() {
  const file = scratchRecording();
  writeStory(file);
  return file;
}

test('ranks the policies, and answers each control', async () => {
  const { page, textOf } = await openWhatIf(story());
  await eventually(textOf('Recommendation')).toMatch(/all findings fixed\s+simulated[^]*Timestamp[^]*39 of 39 turns/);

  await page.getByLabel('Another model').selectOption('claude-haiku-4-5');
  await eventually(textOf('Policies')).toMatch(/Read\s+On claude-haiku-4-5/);
  await page.getByRole('textbox', { name: 'Sessions a day' }).fill('1000');
  await eventually(textOf('At scale')).toMatch(/On claude-haiku-4-5[^]*\d+\.\d\dM prompt tokens a day/);

  const capacity = page.getByRole('textbox', { name: 'Capacity' });
  await capacity.fill('1G');
  await eventually(textOf('On your own engine')).toMatch(/not a capacity[^]*244k/);
  await capacity.fill('1GB');
  const config = { num_hidden_layers: 10, num_attention_heads: 5, hidden_size: 250 };
  const choosing = page.waitForEvent('filechooser');
  await page.getByRole('button', { name: 'Open config.json' }).click();
  await (
    await choosing
  ).setFiles({ name: 'mine.json', mimeType: 'application/json', buffer: Buffer.from(JSON.stringify(config)) });
  await eventually(textOf('KV memory by model')).toMatch(/mine\.json MHA\s+10\.0 kB/);
  await eventually(textOf('On your own engine')).toContain('100k');
});

test('the plots work by keyboard and lead to the turn, and the controls are kept', async () => {
  const { page, card, textOf, selected, tab } = await openWhatIf(story());
  const capacity = page.getByRole('textbox', { name: 'Capacity' });
  await capacity.fill('40k');
  await eventually(() => card('Prefix tree').locator('.branch .evicted').count()).toBeGreaterThan(0);

  const plot = card('Cumulative input cost').getByRole('img');
  for (const key of ['End', 'ArrowLeft']) await plot.press(key);
  await eventually(textOf('Cumulative input cost')).toContain('Turn 39: no caching $');
  await plot.press('Enter');
  await eventually(selected).toBe('39');

  await tab('What If');
  await eventually(() => capacity.inputValue()).toBe('40k');
  await page.getByRole('button', { name: /to turn 29:/ }).press('Enter');
  await eventually(selected).toBe('29');
});

test('follows a live session, in a narrow pane', async () => {
  const file = scratchRecording();
  const next = scriptedSession(file);
  next();
  const { page, textOf } = await openWhatIf(file, { viewport: { width: 340, height: 800 } });
  await eventually(textOf('Recommendation')).toMatch(/no caching[^]*1 of 1 turn\./);
  for (let turn = 0; turn < 5; turn++) next();
  await eventually(textOf('Recommendation')).toMatch(/Keep it as it ran[^]*6 of 6 turns/);
  await eventually(textOf('Prefix tree')).toContain('#6');
  const overflowing = await page
    .locator('.what-if .card')
    .evaluateAll((cards) =>
      cards
        .filter((card) => card.scrollWidth > card.clientWidth || card.getBoundingClientRect().right > 340)
        .map((card) => card.ariaLabel),
    );
  expect(overflowing).toEqual([]);
});
