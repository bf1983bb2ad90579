import { expect, test } from "vitest";
import { parseRemote } from "./address.ts";

test.each([
  ["https://git.example.test:8443/acme/api.git", "https://git.example.test:8443/acme/api.git"],
  ["git@git.example.test:acme/api.git", "ssh://git@git.example.test/acme/api.git"],
  ["git.example.test:/srv/api", "ssh://git.example.test/srv/api"],
  ["git@[2001:db8::1]:api", "ssh://git@[2001:db8::1]/api"],
  ["file:///srv/api", "file:///srv/api"],
  ["/srv/api", undefined],
  ["./with:colon", undefined],
  ["ext::program", undefined],
  ["https::https://git.example.test/api", undefined],
])("%s is parsed as %s", (address, expected) => expect(parseRemote(address)?.href).toBe(expected));
