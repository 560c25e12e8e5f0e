import { expect, test } from 'vitest';
import { runEditorSuite } from '../support/workbench-suite.js';
import { agentFiles, failingHar, linkPackages, startProvider } from './project.js';

test('the Mocha suite passes in the extension host', { timeout: 240_000 }, async ({ onTestFinished }) => {
  const provider = await startProvider();
  onTestFinished(async () => void (await provider.close()));
  const [before, after] = JSON.parse(failingHar()).log.entries.map(({ request }) => request.postData.text);
  const { passes } = await runEditorSuite('test/editor/host.suite.ts', {
    files: { ...agentFiles, 'run.har': failingHar(), 'before.json': before, 'after.json': after },
    env: provider.env,
    prepare: ({ workspace }) => linkPackages(workspace),
  });
  expect(passes).toBeGreaterThan(0);
});
