import { expect, test } from "vitest";
import { requireSafeAddress } from "./address.ts";

test("a remote server cannot send a sign-in to plain HTTP, a script or this machine", () => {
  const server = "https://mcp.example.com/mcp";
  for (const address of ["http://login.example.com", "javascript:void 0", "https://localhost/token", "http://[::1]"])
    expect(() => requireSafeAddress(server, address)).toThrow("not a remote HTTPS address");
  expect(() => requireSafeAddress(server, "https://login.example.com/token")).not.toThrow();
  expect(() => requireSafeAddress("http://127.0.0.1:9000/mcp", "http://localhost:9001/token")).not.toThrow();
});
