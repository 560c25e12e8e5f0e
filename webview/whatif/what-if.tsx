import './what-if.css';
import type { JSX } from 'preact';
import type { WhatIf as Answers } from '../../src/inspector/protocol-whatif.js';
import { Select, Spinner, TextField } from '../kit/controls.js';
import { Empty } from '../kit/empty.js';
import { Note } from '../kit/note.js';
import { Card } from './card.js';
import { BreakEvens, CumulativePlot, LatencyPlot, ProjectionTable } from './economics.js';
import { useAnswer, useKept } from './hooks.js';
import { Policies } from './policies.js';
import { SelfHosted, type WhatIfProps } from './self-hosted.js';

function Advice({
  recommendation,
  reproduction,
  onSelectTurn,
}: Answers & Pick<WhatIfProps, 'onSelectTurn'>): JSX.Element {
  const { sentence, doubtful, worstTurn } = reproduction;
  const check = (
    <>
      {sentence}{' '}
      {worstTurn !== null && (
        <button class="link" onClick={() => onSelectTurn(worstTurn)}>
          Turn {worstTurn + 1} is furthest off.
        </button>
      )}
    </>
  );
  return (
    <section class="card advice" aria-label="Recommendation">
      <div class="line">
        <h2>{recommendation.title}</h2>
        <span class="badge warn">simulated</span>
      </div>
      <p>{recommendation.sentence}</p>
      {doubtful ? <Note kind="warning">{check}</Note> : <p class="muted aside">{check}</p>}
    </section>
  );
}

function Scale({ host, revision, model, initial }: WhatIfProps & { model: string; initial: string }): JSX.Element {
  const [sessions, setSessions] = useKept('sessions', initial);
  const [projection, refusal] = useAnswer(() => host.whatIfProjection(model, sessions), [model, sessions, revision]);
  return (
    <Card
      title="At scale"
      controls={<TextField label="Sessions a day" size={6} value={sessions} onInput={setSessions} />}
    >
      {refusal}
      {projection && <ProjectionTable {...projection} />}
    </Card>
  );
}

export function WhatIf(props: WhatIfProps): JSX.Element {
  const { host, revision, onSelectTurn } = props;
  const [model, setModel] = useKept('model', '');
  const [choices] = useAnswer(() => host.whatIfChoices(), []);
  const [answers, refusal] = useAnswer(() => host.whatIf(model), [model, revision]);
  if (answers === null) return <Empty title="Nothing to replay">No turn of this session has ended with a reply.</Empty>;
  if (!answers || !choices) return <Empty title="Replaying the session">{refusal ?? <Spinner />}</Empty>;

  const models = [{ value: '', label: 'none' }, ...choices.models.map((name) => ({ value: name, label: name }))];
  return (
    <div class="what-if">
      <Advice {...answers} onSelectTurn={onSelectTurn} />
      <Card
        title="Policies"
        controls={<Select label="Another model" value={model} options={models} onChange={setModel} />}
      >
        {refusal}
        <Policies {...answers} />
        <p class="muted aside">{answers.priceNote}</p>
      </Card>
      <div class="pair">
        <Card title={answers.cumulative.unit === 'usd' ? 'Cumulative input cost' : 'Cumulative tokens computed'}>
          <CumulativePlot {...answers.cumulative} onSelectTurn={onSelectTurn} />
        </Card>
        <Card title="Time to first token" measured>
          {answers.latency ? (
            <LatencyPlot {...answers.latency} onSelectTurn={onSelectTurn} />
          ) : (
            <p class="muted">
              This source does not say when replies began. Capture through the proxy or the hook to see it.
            </p>
          )}
        </Card>
      </div>
      <div class="pair">
        <Card title="Break-even">
          <BreakEvens {...answers} />
        </Card>
        <Scale {...props} model={model} initial={choices.sessionsPerDay} />
      </div>
      <SelfHosted {...props} choices={choices.engine} />
    </div>
  );
}
