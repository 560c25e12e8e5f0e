import { readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { type Command, Option } from 'commander';
import { ENGINE_KINDS, type EngineKind } from '../../core/engines/engine.js';
import {
  DEFAULT_KV_PRESET,
  kvPreset,
  type KvShape,
  MAX_CONFIG_BYTES,
  parseKvConfig,
} from '../../core/engines/kv-size.js';
import { type EngineOptions, studyEngine } from '../../core/engines/study.js';
import { type Schedule, SCHEDULES } from '../../core/engines/workload.js';
import { formatBytes, plural, printable } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import type { Settings } from '../../core/settings.js';
import { projectPolicies } from '../../core/whatif/projection.js';
import { isBlockTrace, readBlockTrace } from '../../sources/block-trace.js';
import { tell } from '../capture-options.js';
import { settingsOption } from '../settings-option.js';
import { countOption, sessionsOption } from '../whatif-options.js';
import { engineLines, projectionLines, whatIfLines } from '../whatif-text.js';

interface Options {
  model?: string;
  sessionsPerDay: string;
  engine?: EngineKind;
  capacity?: string;
  schedule?: Schedule;
  blockSize?: number;
  kv?: string;
  kvBits?: number;
  json?: boolean;
  settings?: Settings;
}

interface Answer {
  json: object;
  lines: string[];
}

function kvShape(name: string): KvShape {
  const found = statSync(name, { throwIfNoEntry: false });
  if (!found) return kvPreset(name);
  const path = found.isDirectory() ? join(name, 'config.json') : name;
  const { size } = statSync(path);
  if (size > MAX_CONFIG_BYTES)
    throw new InputError(`${path} has ${formatBytes(size)}, too much for a model's config.json.`);
  return parseKvConfig(new TextDecoder().decode(readFileSync(path)), basename(name));
}

function engineOptions({ engine, capacity, schedule, blockSize, kv, kvBits }: Options): EngineOptions {
  return {
    engine: engine ?? (schedule === 'lpm' ? 'sglang' : 'vllm'),
    schedule: schedule ?? 'fcfs',
    blockTokens: blockSize,
    capacity: capacity ?? 'unlimited',
    kv: kv === undefined ? kvPreset(DEFAULT_KV_PRESET) : kvShape(kv),
    kvBits: kvBits ?? 16,
  };
}

async function answerTrace(path: string, options: Options): Promise<Answer> {
  if (options.model)
    throw new InputError('A block-hash trace has no prices, so it takes no --model. For KV sizes use --kv.');
  const { workload, notices } = await readBlockTrace(path);
  for (const notice of notices) tell(notice);
  const engine = studyEngine(workload, engineOptions(options));
  return {
    json: { totals: engine.totals, engine },
    lines: [`Simulated: ${basename(path)}, ${plural(workload.length, 'request')}`, '', ...engineLines(engine)],
  };
}

async function answerSession(path: string, options: Options): Promise<Answer> {
  const { whatIf } = await import('../../core/whatif/what-if.js');
  const { workloadOf } = await import('../../core/whatif/workload.js');
  const { findOffer } = await import('../../core/whatif/models.js');
  const { analyse } = await import('../../inspector/analyse.js');
  const { openSource } = await import('../../sources/open.js');
  const { model, settings, engine: kind, capacity, schedule, blockSize, kv, kvBits } = options;
  const offer = model === undefined ? undefined : findOffer(model, settings);
  const setup =
    (kind ?? capacity ?? schedule ?? blockSize ?? kv ?? kvBits) === undefined ? null : engineOptions(options);

  const source = await openSource(path);
  const session = await analyse(source, settings);
  for (const notice of source.notices) tell(notice);
  const answers = whatIf(session, { offer, standIn: source.simulated });
  if (!answers) throw new InputError(`${path} holds no model request that can be replayed.`);
  const projection = projectPolicies(options.sessionsPerDay, answers);
  const engine = setup && studyEngine(workloadOf(session), setup);
  const { promptTokens, readTokens } = engine?.totals ?? answers.policies.find(({ id }) => id === 'as-ran')!;
  return {
    json: { totals: { promptTokens, readTokens, ...engine?.totals }, ...answers, projection, engine },
    lines: [
      `Simulated: ${source.title}, ${plural(session.turns.length, 'turn')}`,
      ...whatIfLines(answers),
      ...projectionLines(projection),
      ...(engine ? ['', ...engineLines(engine)] : []),
      '',
      answers.priceNote,
    ],
  };
}

async function run(path: string, options: Options): Promise<void> {
  const { json, lines } = await ((await isBlockTrace(path)) ? answerTrace : answerSession)(path, options);
  console.log(options.json ? JSON.stringify({ simulated: true, ...json }, null, 2) : lines.map(printable).join('\n'));
}

export function register(program: Command): void {
  program
    .command('whatif')
    .description('Replay a session under other caching policies, on another model or on your own engine')
    .argument('<path>', "a session, or a block-hash trace in Mooncake's format")
    .option('--model <name>', 'also price the session on this model')
    .addOption(sessionsOption())
    .addOption(new Option('--engine <name>', 'also serve it from this engine').choices(ENGINE_KINDS))
    .option('--capacity <size>', 'its cache in tokens (500k) or memory (80GB); unlimited by default')
    .addOption(new Option('--schedule <order>', 'first come, or for SGLang longest prefix first').choices(SCHEDULES))
    .addOption(countOption('--block-size <tokens>', "vLLM's block size; 16 by default", 1, 65_536))
    .option('--kv <model>', `a preset or a config.json, for bytes per token; ${DEFAULT_KV_PRESET} by default`)
    .addOption(countOption('--kv-bits <bits>', 'precision of the KV cache; 16 by default', 1, 32))
    .option('--json', 'print JSON')
    .addOption(settingsOption())
    .showHelpAfterError()
    .action(run);
}
