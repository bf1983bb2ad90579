// Runs inside OpenCode's UI. A command that is declared again loses its slash command and its place in the palette.
import { UNAVAILABLE_COMMANDS } from "./opencode-settings.ts";

interface UiContext {
  ui: { slot(slot: { append: "app"; render(): null }): void };
  keymap: { layer(layer: () => object): void };
}

function setup({ ui, keymap }: UiContext): void {
  const commands = UNAVAILABLE_COMMANDS.map((id) => ({ id, bind: false, run() {} }));
  ui.slot({
    append: "app",
    render() {
      keymap.layer(() => ({ mode: "global", priority: 100, commands }));
      return null;
    },
  });
}

export default { id: "switchboard.attach", setup };
