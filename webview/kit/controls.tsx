/** The only file that knows the toolkit, which is archived. Its dropdown and checkbox misbehave, so those are native. */
import {
  provideVSCodeDesignSystem,
  vsCodeButton,
  vsCodeProgressRing,
  vsCodeTextField,
} from '@vscode/webview-ui-toolkit';
import { h, type ComponentChildren, type JSX } from 'preact';
import { Icon, type IconName } from './icon.js';

provideVSCodeDesignSystem().register(vsCodeButton(), vsCodeTextField(), vsCodeProgressRing());

/** A toolkit element. JSX does not know their tags. */
function toolkit(tag: string, props: Record<string, unknown>, ...children: ComponentChildren[]): JSX.Element {
  return h(`vscode-${tag}`, props, ...children);
}

interface ButtonProps {
  primary?: boolean;
  icon?: IconName;
  title?: string;
  disabled?: boolean;
  onClick: () => void;
  children: ComponentChildren;
}

export function Button({ primary, icon, children, ...rest }: ButtonProps): JSX.Element {
  const appearance = primary ? 'primary' : 'secondary';
  return toolkit('button', { appearance, ...rest }, icon && <Icon name={icon} slot="start" />, children);
}

interface IconButtonProps {
  icon: IconName;
  label: string;
  disabled?: boolean;
  onClick: () => void;
}

export function IconButton({ icon, label, ...rest }: IconButtonProps): JSX.Element {
  return toolkit('button', { appearance: 'icon', 'aria-label': label, title: label, ...rest }, <Icon name={icon} />);
}

interface TextFieldProps {
  label: string;
  /** Keeps the label for screen readers alone. */
  hideLabel?: boolean;
  id?: string;
  placeholder?: string;
  size?: number;
  value: string;
  onInput: (text: string) => void;
}

export function TextField({ label, hideLabel, onInput, ...rest }: TextFieldProps): JSX.Element {
  const report = (event: Event): void => onInput((event.currentTarget as HTMLInputElement).value);
  return toolkit('text-field', { class: hideLabel ? 'unlabelled' : '', onInput: report, ...rest }, label);
}

interface SelectProps<Value> {
  label: string;
  value: Value;
  options: readonly { value: Value; label: string }[];
  onChange: (value: Value) => void;
}

export function Select<Value extends string | number>({
  label,
  value,
  options,
  onChange,
}: SelectProps<Value>): JSX.Element {
  return (
    <label class="select">
      <span>{label}</span>
      <select onChange={(event) => onChange(options[event.currentTarget.selectedIndex]!.value)}>
        {options.map((option) => (
          <option key={option.value} selected={option.value === value}>
            {option.label}
          </option>
        ))}
      </select>
    </label>
  );
}

interface ToggleProps {
  label: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}

export function Toggle({ label, checked, onChange }: ToggleProps): JSX.Element {
  return (
    <label class="toggle">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.currentTarget.checked)} />
      {label}
    </label>
  );
}

export function Spinner(): JSX.Element {
  return toolkit('progress-ring', {});
}
