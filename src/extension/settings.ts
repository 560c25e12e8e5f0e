import * as vscode from 'vscode';
import type { Configuration } from '../inspector/worker/api.js';

interface EditorSettings {
  'capture.port': number | null;
  'capture.nodeHook': boolean;
  'capture.openInspector': boolean;
  recordingsFolder: string;
  'expiryWarning.enabled': boolean;
  'expiryWarning.thresholdUsd': number;
  gateways: unknown;
  prices: unknown;
  layerPatterns: unknown;
}

export function setting<Name extends keyof EditorSettings>(name: Name): EditorSettings[Name] {
  return vscode.workspace.getConfiguration('warmtrace').get(name) as EditorSettings[Name];
}

export function workspaceFolders(): string[] {
  return (vscode.workspace.workspaceFolders ?? [])
    .filter(({ uri }) => uri.scheme === 'file')
    .map(({ uri }) => uri.fsPath);
}

export function configuration(): Configuration {
  const analysis = {
    gateways: setting('gateways'),
    prices: setting('prices'),
    layerPatterns: setting('layerPatterns'),
  };
  return {
    workspaces: workspaceFolders(),
    recordingsFolder: setting('recordingsFolder'),
    analysis: JSON.stringify(analysis),
  };
}
