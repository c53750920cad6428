import { commands, type ExtensionContext, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

let client: LanguageClient | undefined;
let restarts: Promise<void> = Promise.resolve();

export async function activate(context: ExtensionContext): Promise<void> {
  context.subscriptions.push(
    commands.registerCommand("axon.restart", restart),
    workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("axon.path")) await restart();
    }),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) await client.dispose();
}

/** Restarts take turns, as a client that is still starting cannot be stopped. */
function restart(): Promise<void> {
  restarts = restarts.then(replaceClient, replaceClient);
  return restarts;
}

async function replaceClient(): Promise<void> {
  await deactivate();
  const command = workspace.getConfiguration("axon").get<string>("path") || "axon";
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "axon" }));
  client = new LanguageClient("axon", "AXON", { command, args: ["lsp"] }, { documentSelector });
  try {
    await client.start();
  } catch (error: unknown) {
    const advice = "Install the axon program, or give its path in the axon.path setting.";
    void window.showErrorMessage(`Cannot start "${command} lsp": ${String(error)}. ${advice}`);
  }
}
