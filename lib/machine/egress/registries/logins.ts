// The logins of private registries. The proxy adds them to reads, so they never enter a sandbox.
export interface Login {
  /** The login is sent to this URL and those below it. */
  address: string;
  /** The value of the `authorization` header. */
  authorization: string;
  /** Limits the login to paths with this ending. */
  suffix?: string;
}

export const basicLogin = (user: string, password: string): string =>
  `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function loginsInAddresses(addresses: readonly string[]): Login[] {
  return addresses.flatMap((address) => {
    const { username, password } = new URL(address);
    return username || password ? { address, authorization: basicLogin(decode(username), decode(password)) } : [];
  });
}

/** Reads the format of `.netrc` and apt's `auth.conf`. These files hold other logins too, so they name no registry. */
export function loginsInNetrc(text: string, addresses: readonly string[]): Login[] {
  const entries = text.replace(/^\s*#.*/gm, "").split(/(?:^|\s)(?=machine\s|default\s)/);
  return entries.flatMap((entry) => {
    const field = (name: string): string | undefined => new RegExp(`(?:^|\\s)${name}\\s+(\\S+)`).exec(entry)?.[1];
    const [machine, password] = [field("machine")?.replace(/^https?:\/\/|\/$/g, ""), field("password")];
    if (!machine || !password) return [];
    return addresses
      .filter((address) => {
        const { hostname, host, pathname } = new URL(address);
        return hostname === machine || `${host}${pathname}/`.startsWith(`${machine}/`);
      })
      .map((address) => ({ address, authorization: basicLogin(field("login") ?? "", password) }));
  });
}

/** Returns the secret parts of a login, for masking. */
export function secretsOf({ authorization }: Login): string[] {
  const [, scheme, value = authorization] = /^(Basic|Bearer) (.*)/.exec(authorization) ?? [];
  if (scheme !== "Basic") return [value];
  const [user = "", ...password] = Buffer.from(value, "base64").toString().split(":");
  return [value, password.join(":") || user];
}

/** The path under which a login applies. Python's and Cargo's registries keep their files beside the index. */
const folderOf = ({ address }: Login): string =>
  new URL(address).pathname.replace(/\/?$/, "/").replace(/\/(\+?simple|index)\/$/, "/");

/** Returns the login to send with a read, if any. The most specific one wins. */
export function loginFor(logins: readonly Login[], url: URL): string | undefined {
  // A registry that decodes the path once more could be led out of the login's folder.
  if (/(^|[/\\])\.\.($|[/\\;])|%25/.test(url.pathname.replace(/%(2e|2f|5c|3b)/gi, decode))) return undefined;
  const applies = (login: Login): boolean => {
    const folder = folderOf(login);
    if (new URL(login.address).origin !== url.origin || !`${url.pathname}/`.startsWith(folder)) return false;
    // npm's registries serve the account, with its tokens, under this path.
    const isAccount = /^\/*-\//.test(decode(url.pathname.slice(folder.length)));
    return !isAccount && url.pathname.endsWith(login.suffix ?? "");
  };
  return logins.filter(applies).toSorted((a, b) => folderOf(b).length - folderOf(a).length)[0]?.authorization;
}
