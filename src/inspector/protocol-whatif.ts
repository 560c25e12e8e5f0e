import type { EngineStudy } from '../core/engines/study.js';
import type { EngineSetup } from '../core/engines/workload.js';
import type { Projection, WhatIf } from '../core/whatif/answers.js';

export type { PrefixTree } from '../core/engines/prefix-tree.js';
export type { Cumulative, PolicyResult } from '../core/whatif/answers.js';
export type { Latency } from '../core/whatif/latency.js';
export type { EngineStudy, Projection, WhatIf };

export interface EngineQuestion extends Omit<EngineSetup, 'blockTokens'> {
  /** As typed: tokens, memory or `unlimited`. */
  capacity: string;
  /** A preset's name, or a config.json that the user chose. */
  kv: string | { name: string; json: string };
  kvBits: number;
}

export interface EngineChoices {
  setups: readonly (EngineSetup & { label: string })[];
  kvPresets: string[];
  maxConfigBytes: number;
  initial: EngineQuestion;
}

/** The page's questions. A refusal's message lists what is accepted. Answers are null until a turn can be replayed. */
export interface WhatIfCalls {
  whatIfChoices(): { models: string[]; sessionsPerDay: string; engine: EngineChoices };
  /** `model` is another model to price the session on, or empty. */
  whatIf(model: string): WhatIf | null;
  whatIfProjection(model: string, sessionsPerDay: string): Projection | null;
  whatIfEngine(question: EngineQuestion): EngineStudy | null;
}
