import { once } from "node:events";
import { createServer } from "node:http";
import { expect, test, vi } from "vitest";
import { withToken } from "./octokit.ts";

test("a write that gets no answer is sent once, and is said to be in doubt", async () => {
  const hangUp = vi.fn((request) => request.socket.destroy());
  const server = createServer(hangUp).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { rest } = withToken({ baseUrl: `http://127.0.0.1:${server.address().port}`, credential: "GITHUB_TOKEN" }, "t");
  const sending = rest.issues.createComment({ owner: "acme", repo: "api", issue_number: 1, body: "Once" });
  await expect(sending.finally(() => server.close())).rejects.toThrow(/Cannot reach GitHub.*may have been made/);
  expect(hangUp).toHaveBeenCalledOnce();
});
