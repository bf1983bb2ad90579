import { expect, test } from "vitest";
import { isAside } from "./unaddressed.ts";

test.each(["thanks", "Thank you so much!", "Great, thanks :+1:", "👍", "<@U2> can you look?", "<!here> done"])(
  "%s starts no run",
  (text) => expect(isAside(text)).toBe(true),
);

test.each(["yes", "ok", "2", "thanks, now add a test", "ask <@U2> for the name", "もう一度"])(
  "%s is a request",
  (text) => expect(isAside(text)).toBe(false),
);
