// Usage: npm run screenshots. Makes the README's pictures in the real workbench, and other themes' in test-results.
import { join } from 'node:path';
import { quitRecorder } from '../../src/capture/recorder/client.js';
import { root } from '../support/programs.js';
import { startWorkbench } from '../support/workbench.js';
import { agentFiles, linkPackages, startProvider, useRecorderOf } from './project.js';

const provider = await startProvider();
const bench = await startWorkbench({
  viewport: { width: 1440, height: 900 },
  settings: {
    'window.commandCenter': false,
    'workbench.layoutControl.enabled': false,
    'editor.minimap.enabled': false,
    'editor.wordWrap': 'on',
  },
  files: agentFiles,
  env: provider.env,
  prepare: ({ workspace }) => linkPackages(workspace),
});
const { page } = bench;
useRecorderOf(bench.home);

async function shoot(name: string, folder = 'media/screenshots') {
  await page.mouse.move(0, 0);
  await page.waitForTimeout(1500);
  await page.screenshot({ path: join(root, folder, `${name}.png`) });
}

try {
  await page.locator('.activitybar a[aria-label="Warmtrace"]').click();
  await bench.runCommand('Warmtrace: Show Demo');
  const demo = await bench.webview('.finding');
  await demo.getByText('18 turns').waitFor();
  await shoot('inspector');
  for (const theme of ['Light Modern', 'Dark High Contrast', 'Light High Contrast', 'Dark Modern']) {
    await bench.setTheme(theme);
    await shoot(theme, 'test-results');
  }
  await demo.getByRole('tab', { name: 'What If' }).click();
  await demo
    .getByText('Cumulative input cost')
    .first()
    .evaluate((title) => title.scrollIntoView({ block: 'center' }));
  await shoot('what-if');

  await bench.runCommand('View: Close All Editors');
  await bench.runCommand('Warmtrace: Start Capture');
  await page.getByRole('button', { name: 'New Terminal' }).last().click();
  await bench.terminal('node --import tsx agent.ts', 'finished');
  const agent = await bench.webview('.glance');
  await shoot('above a terminal', 'test-results');
  await agent.getByRole('button', { name: 'Go to agent.ts' }).click();
  await page.locator('.monaco-editor .squiggly-warning').waitFor();
  await bench.runCommand('View: Move Editor into Next Group');
  await bench.runCommand('View: Close Primary Side Bar');
  await bench.runCommand('Problems: Focus on Problems View');
  const panel = await page.locator('.part.panel').boundingBox();
  await page.mouse.move(400, panel.y);
  await page.mouse.down();
  await page.mouse.move(400, 780, { steps: 5 });
  await page.mouse.up();
  await page.waitForTimeout(5000);
  await shoot('source');
} finally {
  await page.close();
  await quitRecorder();
  await Promise.all([bench.close(), provider.close()]);
}
