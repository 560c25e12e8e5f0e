import type { JSX } from 'preact';

export interface Tab<Id> {
  id: Id;
  label: string;
  count?: string;
}

interface Props<Id> {
  label: string;
  /** The id of the element that shows the chosen tab. */
  panel: string;
  tabs: Tab<Id>[];
  chosen: Id;
  onChoose: (id: Id) => void;
}

export function Tabs<Id extends string>({ label, panel, tabs, chosen, onChoose }: Props<Id>): JSX.Element {
  function onKeyDown(event: KeyboardEvent): void {
    const at = tabs.findIndex(({ id }) => id === chosen);
    const to = { ArrowRight: at + 1, ArrowLeft: at - 1, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    const { id } = tabs.at(to % tabs.length)!;
    onChoose(id);
    document.getElementById(`tab-${id}`)?.focus();
  }
  return (
    <div class="tabs" role="tablist" aria-label={label} onKeyDown={onKeyDown}>
      {tabs.map(({ id, label, count }) => (
        <button
          key={id}
          id={`tab-${id}`}
          role="tab"
          aria-selected={id === chosen}
          aria-controls={panel}
          tabIndex={id === chosen ? 0 : -1}
          onClick={() => onChoose(id)}
        >
          {label}
          {count && <span class="count">{count}</span>}
        </button>
      ))}
    </div>
  );
}
