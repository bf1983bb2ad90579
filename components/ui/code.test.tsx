import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { Message } from "./code.tsx";

const shown = (text) => renderToStaticMarkup(<Message text={text} />).replace(/ class="[^"]*"/g, "");

test("a message's quoted parts are code, unless that would hide a command's own backticks", () => {
  expect(shown("Run `a <b>`, then `c`.")).toBe("Run <code>a &lt;b&gt;</code>, then <code>c</code>.");
  for (const text of ["It asks about `echo `id``.", "It asks about `echo ` id ` b`."]) expect(shown(text)).toBe(text);
});
