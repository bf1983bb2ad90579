import { feature } from "#core/feature.ts";
import { addUser } from "./commands/add-user.ts";
import { disable, enable } from "./commands/disable.ts";
import { grant, revoke } from "./commands/grants.ts";
import { linkUser, unlinkUser } from "./commands/link.ts";
import { listAudit } from "./commands/list-audit.ts";
import { listUsers } from "./commands/list-users.ts";
import { login } from "./commands/login.ts";
import { saveUser } from "./commands/save-user.ts";
import { createToken, listTokens, revokeToken } from "./commands/tokens.ts";

export const access = feature({
  commands: [
    login,
    addUser,
    listUsers,
    grant,
    revoke,
    disable,
    enable,
    linkUser,
    unlinkUser,
    saveUser,
    createToken,
    listTokens,
    revokeToken,
    listAudit,
  ],
});
