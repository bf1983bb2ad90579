import { join } from "node:path";
import { parse, stringify } from "yaml";
import { basicLogin } from "../logins.ts";
import { addressesIn, type Manager, pick, readFileOrEmpty, withoutLogins } from "./manager.ts";

/** Bundler stores a host's login under a key such as `BUNDLE_GEMS__EXAMPLE__COM`. */
const loginKey = (address: string): string =>
  `BUNDLE_${new URL(address).hostname.toUpperCase().replaceAll("-", "___").replaceAll(".", "__")}`;

export const ruby: Manager = ({ variables, home }) => {
  const read = (path: string) => parse(readFileOrEmpty(join(home, path))) ?? {};
  const sources = addressesIn(String(read(".gemrc")[":sources"]));
  const bundler = pick({ ...read(".bundle/config"), ...variables }, /^BUNDLE_/);
  const mirrors = pick(bundler, /^BUNDLE_MIRROR__/);
  const addresses = [...sources, ...Object.values(mirrors).flatMap(addressesIn)];
  const logins = addresses.flatMap((address) => {
    const [user, ...password] = bundler[loginKey(address)]?.split(":") ?? [];
    return user ? { address, authorization: basicLogin(user, password.join(":")) } : [];
  });
  const withoutLogin = Object.entries(mirrors).map(([key, url]) => [key, withoutLogins(url)]);
  return {
    addresses,
    logins,
    homeFiles: {
      ...(sources.length > 0 && { ".gemrc": stringify({ ":sources": sources.map(withoutLogins) }) }),
      // Bundler has a parser of its own, which reads only this form.
      ...(withoutLogin.length > 0 && {
        ".bundle/config": `---\n${withoutLogin.map(([key, url]) => `${key}: "${url}"\n`).join("")}`,
      }),
    },
  };
};
