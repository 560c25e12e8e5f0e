// Runs inside the extension host, against the editor's own API. host.test.ts makes its workspace.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { quitRecorder, recorderStatus } from '../../src/capture/recorder/client.js';

const extension = vscode.extensions.getExtension('warmtrace.warmtrace');
const [folder] = vscode.workspace.workspaceFolders;
const path = (name: string) => join(folder.uri.fsPath, name);
const uri = (name: string) => vscode.Uri.file(path(name));
const run = (name: string, ...args) => vscode.commands.executeCommand(`warmtrace.${name}`, ...args);
const tabs = () => vscode.window.tabGroups.all.flatMap((group) => group.tabs);
const inspectorTab = (label: string) =>
  tabs().find((tab) => tab.label === label && tab.input.viewType === 'warmtrace.inspector');
const findingsIn = (name: string) =>
  vscode.languages.getDiagnostics(uri(name)).filter(({ source }) => source === 'Warmtrace');

async function until<T>(what: string, look: () => T | Promise<T>): Promise<T> {
  for (const deadline = Date.now() + 45_000; Date.now() < deadline; await sleep(100)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}

/** The variables that a task gets. */
async function taskEnvironment() {
  rmSync(path('env.json'), { force: true });
  const script = "fs.writeFileSync('env.tmp', JSON.stringify(process.env)); fs.renameSync('env.tmp', 'env.json')";
  const execution = new vscode.ProcessExecution('node', ['-e', script]);
  const task = new vscode.Task({ type: 'process' }, folder, `env ${Date.now()}`, 'test', execution);
  // A task that reuses the terminal of one just ended is sometimes never started.
  task.presentationOptions = { panel: vscode.TaskPanelKind.New };
  await vscode.tasks.executeTask(task);
  await until('the task', () => existsSync(path('env.json')) && vscode.tasks.taskExecutions.length === 0);
  return JSON.parse(readFileSync(path('env.json'), 'utf8'));
}

async function doctor() {
  await run('doctor');
  // An open document takes its new text a moment later.
  await sleep(500);
  return vscode.window.activeTextEditor.document.getText();
}

async function askTool(input: object) {
  const { content } = await vscode.lm.invokeTool('warmtrace_findings', { input, toolInvocationToken: undefined });
  return content[0].value;
}

before(() => extension.activate());
after(async () => {
  await run('stopCapture');
  await quitRecorder();
});

describe('the manifest', () => {
  it('declares the commands that are registered', async () => {
    const { commands, views } = extension.packageJSON.contributes;
    const ofViews = (id: string) => views.warmtrace.some((view) => id.startsWith(`${view.id}.`));
    const registered = (await vscode.commands.getCommands()).filter(
      (id) => id.startsWith('warmtrace.') && !ofViews(id),
    );
    assert.deepEqual(registered.sort(), [...commands.map(({ command }) => command), 'warmtrace.openDiff'].sort());
  });
});

describe('files', () => {
  it('opens a HAR file in the inspector, once however it is asked for', async () => {
    await vscode.commands.executeCommand('vscode.open', uri('run.har'));
    await until('the tab', () => inspectorTab('run.har'));
    await run('inspect', uri('run.har'));
    assert.equal(tabs().filter(({ label }) => label === 'run.har').length, 1);
  });

  it('copies a fix prompt that holds the changed text', async () => {
    await run('copyFixPrompt', uri('run.har'));
    assert.match(await vscode.env.clipboard.readText(), /\+.*Current time: 2027-01-02T09:00:\d\d/);
  });

  it('answers a language model with the findings', async () => {
    await until('the session to be listed', async () => /volatile-text/.test(await askTool({ session: 'RUN.har' })));
    assert.match(await askTool({ session: 'absent' }), /No session has that title.*run\.har/);
  });

  it('shows two requests in the diff editor', async () => {
    await run('openDiff', path('run.har'), 1, 0);
    const { input } = await until('the diff', () => tabs().find((tab) => tab.input instanceof vscode.TabInputTextDiff));
    const bodyAt = async (side: vscode.Uri) =>
      JSON.parse((await vscode.workspace.openTextDocument(side)).getText().replaceAll('\n', ''));
    assert.deepEqual(await bodyAt(input.original), JSON.parse(readFileSync(path('before.json'), 'utf8')));
    assert.deepEqual(await bodyAt(input.modified), JSON.parse(readFileSync(path('after.json'), 'utf8')));
  });

  it('compares two request files', async () => {
    await run('compareRequests', uri('before.json'), [uri('before.json'), uri('after.json')]);
    await until('the tab', () => inspectorTab('before.json and after.json'));
  });

  it('deletes no file but a recording', async () => {
    await run('deleteSession', uri('run.har'));
    assert.ok(existsSync(path('run.har')));
  });
});

describe('capture', () => {
  it('points tasks at the recorder', async () => {
    await run('startCapture');
    const { port } = await recorderStatus();
    const env = await taskEnvironment();
    assert.equal(new URL(env.ANTHROPIC_BASE_URL).port, String(port));
    assert.equal(new URL(env.OPENAI_BASE_URL).port, String(port));
    assert.match(env.NO_PROXY, /127\.0\.0\.1/);
    assert.match(env.NODE_OPTIONS, /hook\.cjs/);
    assert.match(await doctor(), /ok +ANTHROPIC_BASE_URL +Recorded[^]*No problem found/);
  });

  it('records a program in the debug console, and marks its line', async () => {
    const launch = { type: 'node', request: 'launch', name: 'agent', program: path('openai-agent.mjs') };
    await vscode.debug.startDebugging(folder, { ...launch, console: 'internalConsole', cwd: path('') });
    await until('the session to open', () => inspectorTab('openai-agent.mjs'));
    const finding = await until('the finding', () => findingsIn('openai-agent.mjs')[0]);
    assert.equal(finding.code, 'tools-reordered');
  });

  it('leaves alone a variable that a task sets, or a .env file comes to define', async () => {
    const task = {
      label: 'agent',
      type: 'shell',
      command: 'true',
      options: { env: { OPENAI_BASE_URL: 'http://127.0.0.1:9' } },
    };
    await vscode.workspace.getConfiguration('tasks', folder).update('tasks', [task]);
    writeFileSync(path('.env.local'), 'ANTHROPIC_BASE_URL=http://127.0.0.1:9\n');
    const bothLeft =
      /OPENAI_BASE_URL +Left alone: a task sets it[^]*ANTHROPIC_BASE_URL +Left alone[^]*No problem found/;
    await until('both to be left alone', async () => bothLeft.test(await doctor()));
    const env = await taskEnvironment();
    for (const name of ['ANTHROPIC_BASE_URL', 'OPENAI_BASE_URL']) assert.equal(env[name], process.env[name]);
  });

  it('clears the variables when it stops', async () => {
    await run('stopCapture');
    const env = await taskEnvironment();
    assert.deepEqual([env.NODE_OPTIONS, env.NO_PROXY, env.WARMTRACE_LEASE], [undefined, undefined, undefined]);
  });
});
