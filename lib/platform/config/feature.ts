import { feature } from "#core/feature.ts";
import { channelAccess } from "#platform/access/commands/channel-access.ts";
import { checks } from "./checks.ts";
import { addChannel, listChannels } from "./commands/channels.ts";
import { clearConfig } from "./commands/clear.ts";
import { saveForm, viewForm } from "./commands/form.ts";
import { setInstructions } from "./commands/instructions.ts";
import { setConfig } from "./commands/set.ts";
import { showConfig } from "./commands/show.ts";
import { unsetConfig } from "./commands/unset.ts";
import { followReloads, reloadConfig } from "./reload.ts";

export const config = feature({
  commands: [
    showConfig,
    setConfig,
    unsetConfig,
    clearConfig,
    setInstructions,
    reloadConfig,
    listChannels,
    addChannel,
    channelAccess,
    viewForm,
    saveForm,
  ],
  checks,
  start: async (services) => followReloads(services),
});
