import type { JSX } from 'preact';
import { formatCount, formatUsd, plural } from '../../src/core/format.js';
import type { ChangeDetail, FindingRow, Row, TurnDetails } from '../../src/inspector/protocol.js';
import { Button } from '../kit/controls.js';
import { Icon } from '../kit/icon.js';
import { Note } from '../kit/note.js';
import { Captured } from '../kit/text.js';
import { useCall } from '../kit/use-call.js';
import { attempt, can, copy, host, state } from '../store.js';
import { markOf } from '../timeline/verdict.js';
import { LAYER_NAMES, splitOf } from '../words.js';
import { ChangePlace } from './change-place.js';
import { Diff } from './diff.js';
import { Glance } from './glance.js';
import { Layers } from './layers.js';

interface Props {
  row: Row;
  details: TurnDetails;
  onUnfold?: () => void;
}

function SourceButton({ finding }: { finding: FindingRow }): JSX.Element {
  const { key } = finding;
  const { value: place } = useCall(async () => (can('locate') ? host.locate(key) : null), [key]);
  return (
    <Button primary icon="source" onClick={() => attempt(() => host.goToSource(key))}>
      Go to {place ?? 'Source'}
    </Button>
  );
}

function Actions({ row, details: { index, base, baseLength, bodyLength } }: Props): JSX.Element {
  const involved = state.findings.filter(({ turns, deliberate }) => !deliberate && turns.includes(index));
  const finding = involved.find(({ cause }) => cause === row.cause) ?? involved[0];
  const comparable = base !== null && baseLength !== null && bodyLength !== null;
  return (
    <div class="line actions">
      {finding && bodyLength !== null && can('goToSource') && <SourceButton key={finding.key} finding={finding} />}
      {comparable && can('openDiff') && (
        <Button icon="diff" onClick={() => attempt(() => host.openDiff(index, base, 0))}>
          Open in Diff Editor
        </Button>
      )}
      {finding && can('fixPrompt') && (
        <Button icon="copy" onClick={() => copy('the fix prompt', () => host.fixPrompt(finding.key))}>
          Copy as Fix Prompt
        </Button>
      )}
    </div>
  );
}

function ChangeCard({
  change,
  number,
  onUnfold,
}: {
  change: ChangeDetail;
  number: string;
  onUnfold?: () => void;
}): JSX.Element {
  const { summary, layer, diff } = change;
  return (
    <section class="change-card">
      <div class="line change-head">
        {number && <span class="badge">{number}</span>}
        <strong class="sentence-case">
          <Captured text={summary} />
        </strong>
        <span class="muted push">
          <ChangePlace change={change} /> ·{' '}
          <span title={LAYER_NAMES[layer]}>
            <i class={`swatch layer-${layer}`} />L{layer}
          </span>
        </span>
      </div>
      <Diff lines={diff} onUnfold={onUnfold} />
    </section>
  );
}

function Changes({ row, details, onUnfold }: Props): JSX.Element {
  const { changes, changeCount, base, baseLength, bodyLength } = details;
  const chosen = base !== null && base !== row.parent;
  return (
    <>
      {chosen && <h3>Against turn {base + 1}, which is not its parent</h3>}
      {changes.map((change, place) => (
        <ChangeCard
          key={place}
          change={change}
          number={changeCount > 1 ? `${place + 1} of ${changeCount}` : ''}
          onUnfold={onUnfold}
        />
      ))}
      {changeCount > changes.length && (
        <p class="muted">{plural(changeCount - changes.length, 'later change')} not shown.</p>
      )}
      {changeCount === 0 && base !== null && (
        <p class="muted">
          {baseLength === null || bodyLength === null
            ? `There is no diff against turn ${base + 1}: the source kept only counters.`
            : `Nothing in this prompt breaks the prefix of turn ${base + 1}.`}
        </p>
      )}
    </>
  );
}

function Ledger({ row, details: { predictedRead } }: Props): JSX.Element | null {
  const split = splitOf(row);
  if (!split && predictedRead === null) return null;
  return (
    <table class="grid ledger" aria-label="Tokens of this prompt">
      <tbody>
        <tr>
          <th>
            <i class="swatch" />
            Read, as reported
          </th>
          <td class="num">{split ? formatCount(split.read) : '–'}</td>
        </tr>
        {predictedRead !== null && (
          <tr class="muted" title="From the earlier turns and this request, before its reply">
            <th>
              <i class="swatch blank-swatch" />
              Read, as predicted
            </th>
            <td class="num">{formatCount(predictedRead)}</td>
          </tr>
        )}
        {split && split.again > 0 && (
          <tr>
            <th>
              <i class="swatch again" />
              Paid again{row.lostUsd !== null && `, ${formatUsd(row.lostUsd)} extra`}
            </th>
            <td class="num miss">{formatCount(split.again)}</td>
          </tr>
        )}
        {split && (
          <tr>
            <th>
              <i class="swatch fresh" />
              New
            </th>
            <td class="num">{formatCount(split.fresh)}</td>
          </tr>
        )}
      </tbody>
    </table>
  );
}

export function Why(props: Props): JSX.Element {
  const { explanation, warnings, diagnosis } = props.details;
  const { icon, tone } = markOf(props.row);
  const [first] = props.details.changes;
  const layers = <Layers row={props.row} />;
  return (
    <div class="why">
      <div class="stack">
        <h2 class="sentence">
          <span class={tone}>
            <Icon name={icon} />
          </span>
          <span>
            <Captured text={explanation.sentence} />
          </span>
        </h2>
        {first && props.details.base === props.row.parent && <Glance change={first} />}
        <div class="line remedy">
          {explanation.fix && (
            <Note kind="fix">
              {!props.row.deliberate && <strong>Fix:</strong>} <Captured text={explanation.fix} />
            </Note>
          )}
          <Actions {...props} />
        </div>
        <Changes {...props} />
        {!first && layers}
      </div>
      <aside class="stack">
        <Ledger {...props} />
        {diagnosis && (
          <Note kind="info">
            The provider says: <Captured text={diagnosis} />
          </Note>
        )}
        {explanation.evidence.length > 0 && (
          <div>
            <h3>Evidence</h3>
            <ul class="evidence">
              {explanation.evidence.map((line) => (
                <li>
                  <Captured text={line} />
                </li>
              ))}
            </ul>
          </div>
        )}
        {warnings.map((warning) => (
          <Note kind="warning">
            <Captured text={warning} />
          </Note>
        ))}
        {first && layers}
        {props.row.fidelity === 'rebuilt' && (
          <p class="stat-label">This request was rebuilt from parsed data, so its byte offsets are not the wire's.</p>
        )}
      </aside>
    </div>
  );
}
