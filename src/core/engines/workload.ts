import { createEngine, type Engine, type EngineKind, type EngineRequest } from './engine.js';

export const SCHEDULES = ['fcfs', 'lpm'] as const;
/** First come, first served; or SGLang's longest prefix match first. */
export type Schedule = (typeof SCHEDULES)[number];

export interface WorkloadRequest extends EngineRequest {
  /** It is in the queue together with the request before it, so a scheduler may serve it first. */
  waitsWithPrevious: boolean;
  /** Its thread's name. Holds captured text. */
  label: string;
  /** Index of the turn, or row of the trace, that it stands for. */
  turn: number;
}

export type Workload = readonly WorkloadRequest[];

export interface EngineSetup {
  engine: EngineKind;
  schedule: Schedule;
  blockTokens?: number;
}

/** With more waiting, SGLang falls back to first come, first served. */
const MAX_SORTED_QUEUE = 128;

function serveLongestFirst(engine: Engine, waiting: number[]): number {
  let read = 0;
  for (const index of waiting.splice(0, waiting.length - MAX_SORTED_QUEUE)) read += engine.start(index);
  while (waiting.length > 0) {
    const matches = waiting.map((index) => engine.warmTokens(index));
    read += engine.start(waiting.splice(matches.indexOf(Math.max(...matches)), 1)[0]!);
  }
  return read;
}

/** Serves every request, and returns the tokens read and the engine as it is left. */
export function serveAll(workload: Workload, setup: EngineSetup, capacity: number): { read: number; engine: Engine } {
  const engine = createEngine(setup.engine, capacity, setup.blockTokens);
  const waiting: number[] = [];
  let read = 0;
  for (const request of workload) {
    if (setup.schedule === 'fcfs') {
      read += engine.serve(request);
      continue;
    }
    if (!request.waitsWithPrevious) read += serveLongestFirst(engine, waiting);
    waiting.push(engine.enqueue(request));
  }
  return { read: read + serveLongestFirst(engine, waiting), engine };
}
