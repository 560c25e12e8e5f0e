import endIcon from '@vscode/codicons/src/icons/arrow-down.svg';
import checkIcon from '@vscode/codicons/src/icons/check.svg';
import downIcon from '@vscode/codicons/src/icons/chevron-down.svg';
import leftIcon from '@vscode/codicons/src/icons/chevron-left.svg';
import rightIcon from '@vscode/codicons/src/icons/chevron-right.svg';
import upIcon from '@vscode/codicons/src/icons/chevron-up.svg';
import coldIcon from '@vscode/codicons/src/icons/circle-large.svg';
import stoppedIcon from '@vscode/codicons/src/icons/circle-slash.svg';
import closeIcon from '@vscode/codicons/src/icons/close.svg';
import copyIcon from '@vscode/codicons/src/icons/copy.svg';
import diffIcon from '@vscode/codicons/src/icons/diff.svg';
import errorIcon from '@vscode/codicons/src/icons/error.svg';
import exportIcon from '@vscode/codicons/src/icons/export.svg';
import flameIcon from '@vscode/codicons/src/icons/flame.svg';
import foldIcon from '@vscode/codicons/src/icons/fold.svg';
import sourceIcon from '@vscode/codicons/src/icons/go-to-file.svg';
import infoIcon from '@vscode/codicons/src/icons/info.svg';
import fixIcon from '@vscode/codicons/src/icons/lightbulb.svg';
import pulseIcon from '@vscode/codicons/src/icons/pulse.svg';
import unknownIcon from '@vscode/codicons/src/icons/question.svg';
import keysIcon from '@vscode/codicons/src/icons/record-keys.svg';
import unfoldIcon from '@vscode/codicons/src/icons/unfold.svg';
import warningIcon from '@vscode/codicons/src/icons/warning.svg';
import watchIcon from '@vscode/codicons/src/icons/watch.svg';
import type { JSX } from 'preact';

const ICONS = {
  check: checkIcon,
  close: closeIcon,
  cold: coldIcon,
  copy: copyIcon,
  diff: diffIcon,
  down: downIcon,
  end: endIcon,
  error: errorIcon,
  export: exportIcon,
  fix: fixIcon,
  flame: flameIcon,
  fold: foldIcon,
  info: infoIcon,
  keys: keysIcon,
  left: leftIcon,
  pulse: pulseIcon,
  right: rightIcon,
  source: sourceIcon,
  stopped: stoppedIcon,
  unfold: unfoldIcon,
  unknown: unknownIcon,
  up: upIcon,
  warning: warningIcon,
  watch: watchIcon,
};

export type IconName = keyof typeof ICONS;

export function Icon({ name, slot }: { name: IconName; slot?: string }): JSX.Element {
  return <span class="icon" slot={slot} aria-hidden="true" dangerouslySetInnerHTML={{ __html: ICONS[name] }} />;
}
