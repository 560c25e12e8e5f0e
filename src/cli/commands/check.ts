import { InvalidArgumentError, type Command } from 'commander';
import { InputError } from '../../core/input-error.js';
import type { Settings } from '../../core/settings.js';
import { CAUSES } from '../../core/turn.js';
import type { Allowance, Limits } from '../../inspector/check.js';
import { recordingsDir } from '../../recording/folder.js';
import { dirOption, tell } from '../capture-options.js';
import { settingsOption } from '../settings-option.js';

const FAILED = 1;

interface Options extends Limits {
  offline?: boolean;
  callTool?: string;
  rounds: number;
  json?: boolean;
  dir?: string;
  workspace: string;
  settings?: Settings;
}

function amount(pattern: RegExp, expected: string): (text: string) => number {
  return (text) => {
    if (!pattern.test(text)) throw new InvalidArgumentError(`Expected ${expected}.`);
    return Number(text.replace(/[$%]/, ''));
  };
}

const wholeNumber = amount(/^\d+$/, 'a whole number');

function allowances(text: string, earlier: Allowance[] = []): Allowance[] {
  const added = text.split(',').map((item) => {
    const [name, path] = item.trim().split(/:(.*)/);
    const cause = CAUSES.find((one) => one === name);
    if (!cause) throw new InvalidArgumentError(`The causes are ${CAUSES.join(', ')}.`);
    return { cause, path: path || null };
  });
  return [...earlier, ...added];
}

async function startOffline({ callTool: tool, rounds }: Options): Promise<{ url: string; close(): Promise<void> }> {
  const { startStandIn } = await import('../../demo/stand-in.js');
  const { callTool } = await import('../../demo/tool-rounds.js');
  return startStandIn(tool ? { say: callTool(tool, rounds) } : {});
}

async function record(command: string[], options: Options): Promise<{ status: number; files: string[] }> {
  const { offline, json, dir } = options;
  const { runCaptured } = await import('../../capture/run.js');
  const standIn = offline ? await startOffline(options) : undefined;
  try {
    return await runCaptured({
      command,
      dir: recordingsDir(dir),
      offline: standIn?.url,
      stdoutToStderr: json,
      onNotice: tell,
    });
  } finally {
    await standIn?.close();
  }
}

async function run(operands: string[], options: Options): Promise<void> {
  // Commander drops the `--` that tells a command from files.
  const dashes = process.argv.indexOf('--');
  const command = dashes < 0 ? [] : process.argv.slice(dashes + 1);
  if (operands.length === 0 || (command.length > 0 && command.length !== operands.length)) {
    throw new InputError('Give files to check, or a command after --, but not both.');
  }
  if (options.offline && command.length === 0) throw new InputError('--offline needs a command after --.');
  if (options.callTool && !options.offline) throw new InputError('--call-tool needs --offline.');

  const { status, files } = command.length > 0 ? await record(command, options) : { status: 0, files: operands };
  if (status !== 0) tell(`The command exited with status ${status}.`);
  if (command.length > 0) for (const file of files) tell(`Recorded ${file}`);
  const { checkFiles } = await import('../check-report.js');
  if (!(await checkFiles(files, options, status !== 0))) process.exitCode = FAILED;
}

export function register(program: Command): void {
  program
    .command('check')
    .description('Fail on avoidable cache misses, in files or in a run of a command')
    .usage('[options] <path...> | [options] -- <command...>')
    .argument('[path...]', 'sessions, or folders of them')
    .option('--offline', 'answer the command from the stand-in provider, with dummy keys')
    .option(
      '--call-tool <name>',
      'offline, keep a tool loop going by calling this tool, which the agent will really run',
    )
    .option('--rounds <count>', 'how often to call it in each conversation', wholeNumber, 3)
    .option(
      '--max-misses <count>',
      'avoidable misses to tolerate (default: 0, or any with --max-lost-usd)',
      wholeNumber,
    )
    .option(
      '--max-lost-usd <dollars>',
      'what avoidable misses may cost',
      amount(/^\$?(\d+\.?\d*|\.\d+)$/, 'dollars, such as 0.25'),
    )
    .option(
      '--min-read <percent>',
      'least share of prompt tokens read from cache',
      amount(/^(100|[1-9]\d?(\.\d+)?|0)%?$/, 'a percentage, such as 80'),
    )
    .option('--allow <cause[:path]>', 'let a cause pass, everywhere or beneath a JSON path; repeatable', allowances)
    .option('--strict', 'count unexplained misses, evictions and server edits too')
    .option('--workspace <folder>', 'where to look for the lines at fault', '.')
    .option('--json', 'print JSON')
    .addOption(dirOption())
    .addOption(settingsOption())
    .action(run);
}
