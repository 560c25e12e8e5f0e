import * as vscode from 'vscode';

export interface TreeRow {
  id: string;
  label: string;
  description?: string;
  tooltip?: string;
  icon?: string;
  color?: string;
  contextValue?: string;
  command?: vscode.Command;
  children?: TreeRow[];
}

/** A tree that is given all its rows each time and redraws only those that differ. Commands get a row's id. */
export class PlainTree implements vscode.TreeDataProvider<string>, vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<string[] | undefined>();
  readonly onDidChangeTreeData = this.#changed.event;
  readonly view: vscode.TreeView<string>;
  #roots: TreeRow[] = [];
  #rows = new Map<string, TreeRow>();

  constructor(name: string) {
    this.view = vscode.window.createTreeView(`warmtrace.${name}`, { treeDataProvider: this });
  }

  show(roots: TreeRow[]): void {
    const old = this.#rows;
    const rows = roots.flatMap((root) => [root, ...(root.children ?? [])]);
    this.#roots = roots;
    this.#rows = new Map(rows.map((row) => [row.id, row]));
    const oldIds = [...old.keys()];
    if (rows.length !== old.size || rows.some(({ id }, index) => id !== oldIds[index]))
      return this.#changed.fire(undefined);
    const own = (row: TreeRow | undefined): string => JSON.stringify({ ...row, children: undefined });
    const changed = rows.filter((row) => own(row) !== own(old.get(row.id))).map(({ id }) => id);
    if (changed.length > 0) this.#changed.fire(changed);
  }

  getChildren(parent?: string): string[] {
    return (parent === undefined ? this.#roots : (this.#rows.get(parent)?.children ?? [])).map(({ id }) => id);
  }

  getTreeItem(id: string): vscode.TreeItem {
    const { icon, color, children, ...item } = this.#rows.get(id) ?? { id, label: '' };
    return {
      ...item,
      iconPath: icon && new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined),
      collapsibleState: children && vscode.TreeItemCollapsibleState.Expanded,
      accessibilityInformation: { label: [item.label, item.description].filter(Boolean).join(', ') },
    };
  }

  dispose(): void {
    this.view.dispose();
  }
}
