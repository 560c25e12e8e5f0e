import * as vscode from 'vscode';
import { pageHtml } from '../inspector/page/html.js';
import type { SessionId, Target } from '../inspector/worker/api.js';
import type { Backend } from './backend.js';
import { inert } from './inert.js';

const VIEW_TYPE = 'warmtrace.inspector';
/** Names a tab after its session's title, where a file's name would be a random id. */
const SCHEME = 'warmtrace';

export function sessionOf(uri: vscode.Uri): SessionId {
  return uri.scheme === SCHEME ? (JSON.parse(uri.query) as string) : uri.fsPath;
}

function inspectorUri(tab: vscode.Tab | undefined): vscode.Uri | undefined {
  return tab?.input instanceof vscode.TabInputCustom && tab.input.viewType === VIEW_TYPE ? tab.input.uri : undefined;
}

/** Includes restored tabs that have not been shown yet. */
export function tabsOf(session: SessionId): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .filter((tab) => {
      const uri = inspectorUri(tab);
      return uri && sessionOf(uri) === session;
    });
}

export function activeSession(): SessionId | undefined {
  const uri = inspectorUri(vscode.window.tabGroups.activeTabGroup.activeTab);
  return uri && sessionOf(uri);
}

/** The custom editor. It only carries messages between the page and the worker. */
export class Inspectors implements vscode.CustomReadonlyEditorProvider {
  readonly opened = new vscode.EventEmitter<SessionId>();
  #lastPage = 0;

  constructor(
    private readonly backend: Backend,
    private readonly extensionUri: vscode.Uri,
  ) {}

  register(): vscode.Disposable {
    return vscode.window.registerCustomEditorProvider(VIEW_TYPE, this, { supportsMultipleEditorsPerDocument: true });
  }

  async open(session: SessionId, target?: Target, options: vscode.TextDocumentShowOptions = {}): Promise<void> {
    const [tab] = tabsOf(session);
    const uri = inspectorUri(tab) ?? (await this.#uriOf(session));
    const place = tab ? { ...options, viewColumn: tab.group.viewColumn } : options;
    await vscode.commands.executeCommand('vscode.openWith', uri, VIEW_TYPE, { preview: false, ...place });
    if (target) await this.backend.call.show(session, target);
  }

  async #uriOf(session: SessionId): Promise<vscode.Uri> {
    const title = await this.backend.call.titleOf(session);
    const name = inert(title, 40).replace(/[/\\]/g, '∕');
    return vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, query: JSON.stringify(session) });
  }

  openCustomDocument(uri: vscode.Uri): vscode.CustomDocument {
    // Such as one side of a Git diff, whose path would show the file on disk in its place.
    if (uri.scheme !== SCHEME && uri.scheme !== 'file')
      throw new Error('The Cache Inspector opens files on disk only.');
    return { uri, dispose() {} };
  }

  async resolveCustomEditor({ uri }: vscode.CustomDocument, panel: vscode.WebviewPanel): Promise<void> {
    const { call, pages } = this.backend;
    const { webview } = panel;
    const page = ++this.#lastPage;
    const session = sessionOf(uri);
    const dist = vscode.Uri.joinPath(this.extensionUri, 'dist');
    const asset = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(dist, name)).toString();

    const load = (): void =>
      void (webview.html = pageHtml({ script: asset('webview.js'), style: asset('webview.css') }));

    pages.set(page, { post: (message) => void webview.postMessage(message), load });
    webview.onDidReceiveMessage((message: string) => call.fromPage(page, message));
    panel.onDidDispose(() => {
      pages.delete(page);
      void call.closePage(page);
    });
    const opening = call.openPage(page, session);
    panel.iconPath = vscode.Uri.joinPath(this.extensionUri, 'media', 'icon.png');
    webview.options = { enableScripts: true, localResourceRoots: [dist] };
    load();
    await opening;
    this.opened.fire(session);
  }
}
