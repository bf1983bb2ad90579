import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { Desk } from "./desk.tsx";

test("a diff that is cut in its first file still names that file", () => {
  const diff = "diff --git a/data.json b/data.json\n--- /dev/null\n+++ b/data.json\n@@ -0,0 +1,9 @@\n+1\n";
  const files = [{ path: "data.json", after: { path: "data.json", mode: "100644" }, added: 9, removed: 0 }];
  const repos = [{ repo: "app", files, diff, truncated: true }];
  const page = renderToStaticMarkup(<Desk run={{ id: "run_1", repo: "app" }} repos={repos} />);
  expect(page).toMatch(/too large to show whole.*data\.json.*The diff was cut/);
});
