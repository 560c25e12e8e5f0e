import type { Session } from '../core/analysis/session.js';
import { DEFAULT_KV_PRESET, KV_PRESETS, kvPreset, MAX_CONFIG_BYTES, parseKvConfig } from '../core/engines/kv-size.js';
import { SETUPS, studyEngine } from '../core/engines/study.js';
import { findOffer, modelNames } from '../core/whatif/models.js';
import { DEFAULT_SESSIONS_PER_DAY, projectPolicies } from '../core/whatif/projection.js';
import { whatIf } from '../core/whatif/what-if.js';
import { workloadOf } from '../core/whatif/workload.js';
import type { LiveSession } from './live-session.js';
import type { WhatIf, WhatIfCalls } from './protocol-whatif.js';

export function whatIfCalls(live: LiveSession): WhatIfCalls {
  const { settings } = live;
  let last: { session: Session; turns: number; model: string; answers: WhatIf | null } | undefined;

  /** The table and the projection ask the same question, so it is replayed once. */
  function answersFor(model: string): WhatIf | null {
    const { session, source } = live;
    const turns = session.turns.length;
    if (last?.session !== session || last.turns !== turns || last.model !== model) {
      const offer = model ? findOffer(model, settings) : undefined;
      last = { session, turns, model, answers: whatIf(session, { offer, standIn: source.simulated }) };
    }
    return last.answers;
  }

  return {
    whatIfChoices: () => ({
      models: modelNames(settings),
      sessionsPerDay: DEFAULT_SESSIONS_PER_DAY,
      engine: {
        setups: SETUPS,
        kvPresets: KV_PRESETS.map(({ name }) => name),
        maxConfigBytes: MAX_CONFIG_BYTES,
        initial: { engine: 'vllm', schedule: 'fcfs', capacity: '80GB', kv: DEFAULT_KV_PRESET, kvBits: 16 },
      },
    }),
    whatIf: answersFor,
    whatIfProjection(model, sessionsPerDay) {
      const answers = answersFor(model);
      return answers && projectPolicies(sessionsPerDay, answers);
    },
    whatIfEngine({ kv, ...question }) {
      const workload = workloadOf(live.session);
      const shape = typeof kv === 'string' ? kvPreset(kv) : parseKvConfig(kv.json, kv.name);
      return workload.length > 0 ? studyEngine(workload, { ...question, kv: shape }) : null;
    },
  };
}
