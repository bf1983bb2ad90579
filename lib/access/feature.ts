import { feature } from "#core/feature.ts";
import { addUser } from "./commands/add-user.ts";
import { createToken } from "./commands/create-token.ts";
import { login } from "./commands/login.ts";

export const access = feature({ commands: [addUser, createToken, login] });
