// Makes the README's screenshots from the demo, in the real workbench: npx tsx test/editor/screenshots.ts
import { join } from 'node:path';
import { root } from '../support/programs.js';
import { startWorkbench } from '../support/workbench.js';

const bench = await startWorkbench({
  viewport: { width: 1440, height: 900 },
  settings: { 'window.commandCenter': false, 'workbench.layoutControl.enabled': false, 'window.title': 'Warmtrace' },
});
const shoot = async (name: string) => {
  await bench.page.mouse.move(0, 0);
  await bench.page.waitForTimeout(1000);
  await bench.page.screenshot({ path: join(root, 'media/screenshots', `${name}.png`) });
};

try {
  await bench.runCommand('Warmtrace: Show Demo');
  const page = await bench.webview('.finding');
  await bench.page.waitForTimeout(22_000);
  await page.locator('.finding').first().click();
  await shoot('inspector');
  for (const t of ['Light Modern', 'Dark High Contrast']) {
    await bench.setTheme(t);
    await bench.screenshot('e-' + t.replace(/ /g, ''));
  }
} catch (e) {
  await bench.screenshot('e-fail');
  throw e;
} finally {
  await bench.close();
}
