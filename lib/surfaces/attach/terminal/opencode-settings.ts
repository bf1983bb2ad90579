/** The UI's commands that have a key, and whose requests the filter refuses or ignores. */
const WITH_KEYS = [
  ...["session.background", "session.new", "session.list", "session.rename", "session.delete", "open.menu"],
  ...["session.undo", "session.redo", "terminal.toggle", "terminal.select"],
  ...["model.list", "model.cycle_recent", "model.cycle_recent_reverse", "variant.cycle", "agent.list", "agent.cycle"],
];

export const UNAVAILABLE_COMMANDS: string[] = [
  ...WITH_KEYS,
  ...["provider.connect", "variant.list", "session.clear", "session.fork", "session.move", "session.cd", "mcp.list"],
  ...["opencode.update", "server.pair", "service.restart", "location.reload"],
];

/** Returns the settings of OpenCode's UI, in the format of its `cli.json`. */
export function uiSettings(pluginFolder: string): object {
  return {
    // With no key, the UI also stops suggesting a command.
    keybinds: Object.fromEntries(WITH_KEYS.map((command) => [command, "none"])),
    // The sidebar's footer invites the person to connect a provider. The others need OpenCode's own files or model calls.
    plugins: ["-opencode.sidebar.footer", "-opencode.btw", "-opencode.diffs", pluginFolder],
  };
}
