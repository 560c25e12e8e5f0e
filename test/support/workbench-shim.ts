// Stands in for the VS Code executable: takes @vscode/test-electron's arguments and runs the suite on code-server.
import { parseArgs } from 'node:util';
import { launchChromium } from './programs.js';
import { startCodeServer } from './workbench-server.js';

const text = { type: 'string' } as const;
const { values, positionals } = parseArgs({
  strict: false,
  options: { extensionDevelopmentPath: text, extensionTestsPath: text },
});
const { extensionDevelopmentPath, extensionTestsPath } = values as Record<string, string>;
const args = process.argv.filter((arg) => /^--(user-data|extensions)-dir=/.test(arg));

// Exiting ends the server and the browser too.
setTimeout(() => process.exit(124), 170_000);

const server = await startCodeServer({ args, env: process.env });
const browser = await launchChromium();
const page = await browser.newPage();
await page.exposeFunction('codeAutomationLog', (_level: string, parts: unknown[]) => console.log(...parts));
await page.exposeFunction('codeAutomationExit', async (code: number) => {
  await Promise.all([browser.close(), server.close()]);
  process.exit(code);
});
await page.goto(server.urlOf(positionals[0], { extensionDevelopmentPath, extensionTestsPath }));
