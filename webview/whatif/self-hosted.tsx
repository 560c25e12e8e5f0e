import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import { formatBytes, formatCount, formatShare, formatTokens } from '../../src/core/format.js';
import type { Remote } from '../../src/inspector/protocol.js';
import type { EngineChoices, EngineQuestion, EngineStudy, WhatIfCalls } from '../../src/inspector/protocol-whatif.js';
import { Button, Select, TextField } from '../kit/controls.js';
import { Note } from '../kit/note.js';
import { Stat } from '../kit/stat.js';
import { CapacityPlot, MemoryTable } from './capacity.js';
import { Card } from './card.js';
import { useAnswer, useKept } from './hooks.js';
import { PrefixTreePlot } from './prefix-tree.js';

export interface WhatIfProps {
  host: Remote<WhatIfCalls>;
  /** Grows as turns arrive. */
  revision: number;
  onSelectTurn: (index: number) => void;
}

interface FieldsProps {
  choices: EngineChoices;
  question: EngineQuestion;
  onChange: (patch: Partial<EngineQuestion>) => void;
}

function Fields({ choices: { setups, kvPresets, maxConfigBytes }, question, onChange }: FieldsProps): JSX.Element {
  const picker = useRef<HTMLInputElement>(null);
  const { kv } = question;
  const custom = typeof kv === 'string' ? [] : [{ value: '', label: kv.name }];
  async function readConfig(input: HTMLInputElement): Promise<void> {
    const file = input.files?.[0];
    if (file) onChange({ kv: { name: file.name, json: await file.slice(0, maxConfigBytes).text() } });
    input.value = '';
  }
  return (
    <div class="fields">
      <Select
        label="Engine"
        value={setups.findIndex(({ engine, schedule }) => engine === question.engine && schedule === question.schedule)}
        options={setups.map(({ label }, value) => ({ value, label }))}
        onChange={(index) => onChange(setups[index]!)}
      />
      <TextField
        label="Capacity"
        placeholder="500k or 80GB"
        size={12}
        value={question.capacity}
        onInput={(capacity) => onChange({ capacity })}
      />
      <Select
        label="Model"
        value={typeof kv === 'string' ? kv : ''}
        options={[...custom, ...kvPresets.map((name) => ({ value: name, label: name }))]}
        onChange={(name) => onChange({ kv: name })}
      />
      <Select
        label="KV precision"
        value={question.kvBits}
        options={[16, 8].map((value) => ({ value, label: `${value}-bit` }))}
        onChange={(kvBits) => onChange({ kvBits })}
      />
      <Button onClick={() => picker.current?.click()}>Open config.json…</Button>
      <input
        ref={picker}
        type="file"
        accept=".json"
        hidden
        onChange={(event) => void readConfig(event.currentTarget)}
      />
    </div>
  );
}

function Figures({
  totals,
  unlimitedHitRate,
  capacityTokens,
  neededTokens,
  memoryBytes,
  fits,
}: EngineStudy): JSX.Element {
  const { neededBytes, sessions } = fits[0]!;
  return (
    <div class="figures">
      <Stat
        value={formatShare(totals.hitRate)}
        label={`read from cache; ${formatShare(unlimitedHitRate)} with no limit`}
        tone={totals.hitRate < 0.99 * unlimitedHitRate ? 'miss' : 'hit'}
      />
      <Stat value={capacityTokens === null ? 'No limit' : formatTokens(capacityTokens)} label="tokens of capacity" />
      <Stat value={formatTokens(neededTokens)} label={`tokens are enough (${formatBytes(neededBytes)})`} />
      <Stat
        value={formatCount(sessions)}
        label={`such ${sessions === 1 ? 'session fits' : 'sessions fit'} in ${formatBytes(memoryBytes)}`}
      />
    </div>
  );
}

export function SelfHosted({
  host,
  revision,
  onSelectTurn,
  choices,
}: WhatIfProps & { choices: EngineChoices }): JSX.Element {
  const [question, ask] = useKept('engine', choices.initial);
  const [study, refusal] = useAnswer(() => host.whatIfEngine(question), [question, revision]);
  const change = (patch: Partial<EngineQuestion>): void => ask({ ...question, ...patch });
  return (
    <>
      <Card title="On your own engine">
        <Fields choices={choices} question={question} onChange={change} />
        {refusal}
        {study && <Figures {...study} />}
        {study?.warning && <Note kind="warning">{study.warning}</Note>}
      </Card>
      {study && (
        <>
          <div class="pair">
            <Card title="Hit rate against capacity">
              <CapacityPlot {...study} onChoose={(capacity) => change({ capacity })} />
            </Card>
            <Card title="KV memory by model">
              <MemoryTable {...study} />
            </Card>
          </div>
          <Card title="Prefix tree">
            <PrefixTreePlot {...study.tree} onSelectTurn={onSelectTurn} />
          </Card>
        </>
      )}
    </>
  );
}
