import type { JSX } from 'preact';
import { formatTokens } from '../../src/core/format.js';
import type { Row } from '../../src/inspector/protocol.js';
import { LAYER_NAMES, LAYERS, tokensOfLayer } from '../words.js';

/** The turn's bar as figures. */
export function Layers({ row }: { row: Row }): JSX.Element | null {
  const { read, lostTokens, fidelity } = row;
  const layers = LAYERS.filter((layer) => tokensOfLayer(row, layer) > 0);
  if (fidelity === 'none' || layers.length === 0) return null;
  const columns: [name: string, from: number, to: number][] = [['Tokens', 0, Infinity]];
  if (read !== null)
    columns.push(['Read', 0, read], ['Again', read, read + lostTokens], ['New', read + lostTokens, Infinity]);
  return (
    <table class="grid layers">
      <thead>
        <tr>
          <th>Layer, estimated</th>
          {columns.map(([name]) => (
            <th class="num">{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {layers.map((layer) => (
          <tr key={layer}>
            <td>
              <i class={`swatch layer-${layer}`} />L{layer} {LAYER_NAMES[layer]}
            </td>
            {columns.map(([, from, to]) => {
              const tokens = tokensOfLayer(row, layer, from, to);
              return <td class="num">{tokens > 0 ? formatTokens(tokens) : <span class="muted">–</span>}</td>;
            })}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
