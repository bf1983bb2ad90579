// A pi extension: each command runs under Anthropic's sandbox-runtime, the usual way to sandbox pi.
import { SandboxManager } from "@anthropic-ai/sandbox-runtime";

export default async function sandboxed(pi) {
  await SandboxManager.initialize({
    network: { allowedDomains: [], deniedDomains: [] },
    filesystem: { denyRead: [], allowWrite: [".", "/tmp"], denyWrite: [] },
  });
  pi.on("tool_call", async (call) => {
    if (call.toolName === "bash") call.input.command = await SandboxManager.wrapWithSandbox(call.input.command);
  });
  pi.on("session_shutdown", () => SandboxManager.reset());
}
