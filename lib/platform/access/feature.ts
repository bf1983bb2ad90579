import { feature } from "#core/feature.ts";
import { announceAccessChange } from "./changes.ts";
import { addUser } from "./commands/add-user.ts";
import { admitUser } from "./commands/admit.ts";
import { disable, enable } from "./commands/disable.ts";
import { grant, revoke } from "./commands/grants.ts";
import { removeGroup, setGroup, setGroupsClaim, showGroups } from "./commands/groups.ts";
import { linkUser, unlinkUser } from "./commands/link.ts";
import { listAudit } from "./commands/list-audit.ts";
import { listUsers } from "./commands/list-users.ts";
import { linkOwner, login } from "./commands/login.ts";
import { saveUser } from "./commands/save-user.ts";
import { createToken, listTokens, revokeToken } from "./commands/tokens.ts";
import { whoami } from "./commands/whoami.ts";

/** No event fires when a token or a provider's claim expires, so open streams are also rechecked at this interval. */
const RECHECK_MS = 30_000;

export const access = feature({
  commands: [
    login,
    linkOwner,
    whoami,
    addUser,
    admitUser,
    listUsers,
    grant,
    revoke,
    disable,
    enable,
    linkUser,
    unlinkUser,
    saveUser,
    showGroups,
    setGroupsClaim,
    setGroup,
    removeGroup,
    createToken,
    listTokens,
    revokeToken,
    listAudit,
  ],
  async start(services) {
    const timer = setInterval(announceAccessChange, RECHECK_MS, services).unref();
    return () => clearInterval(timer);
  },
});
