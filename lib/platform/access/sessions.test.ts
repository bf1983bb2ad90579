import { expect, test } from "vitest";
import { sessionCookieSettings } from "./sessions.ts";

test.each([
  ["http://localhost:3000", "localhost", "next-auth.session-token"],
  ["https://bot.example.com", "localhost", "__Secure-next-auth.session-token"],
  ["https://bot.example.com", "previews.example.com", "__Host-next-auth.session-token"],
])("at %s with previews under %s, the session's cookie is %s", (url, previewDomain, name) => {
  const settings = sessionCookieSettings({ urls: { public: url }, env: { previewDomain } });
  expect(settings).toMatchObject({ name, options: { path: "/", secure: url.startsWith("https") } });
});
