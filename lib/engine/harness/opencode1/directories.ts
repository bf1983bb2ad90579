import { newId } from "#core/ids.ts";
import { type ApiCall, relayMissingError } from "../opencode/client.ts";
import { PROVIDER } from "../opencode/protocol.ts";
import type { DirectorySetup } from "./protocol.ts";
import type { OpenCode1Server } from "./server.ts";

/** The most idle directories to keep. Each uses tens of megabytes, but takes most of a second to reopen. */
const MAX_IDLE = 6;

/** A lease on one of the server's directories. */
export interface Directory {
  path: string;
  call: ApiCall;
  release(): void;
}

interface Opened extends Omit<Directory, "release"> {
  ready: Promise<void>;
  users: number;
}

/** Returns a function that leases the directory for a setup. Conversations with the same setup share a directory. */
export function createDirectoryPool(
  server: OpenCode1Server,
): (setup: Omit<DirectorySetup, "directory">) => Promise<Directory> {
  /** The open directories, least recently used first. */
  const opened = new Map<string, Opened>();

  function open(setup: Omit<DirectorySetup, "directory">): Opened {
    // This path is in the host's private /tmp, where the plugin creates it.
    const path = `/tmp/${newId("switchboard")}`;
    const call: ApiCall = (method, route, body) => server.call(method, `${route}?directory=${path}`, body);
    server.announce({ ...setup, directory: path });
    const ready = call<{ provider?: Record<string, unknown> }>("GET", "/config").then(({ provider }) => {
      if (!provider?.[PROVIDER]) throw relayMissingError("Its plugin set up no model.");
    });
    return { path, call, ready, users: 0 };
  }

  function closeIdle(): void {
    for (const [key, { call }] of [...opened].filter(([, { users }]) => users === 0).slice(0, -MAX_IDLE)) {
      opened.delete(key);
      call("POST", "/instance/dispose").catch(() => {});
    }
  }

  return async (setup) => {
    const key = JSON.stringify(setup);
    const directory = opened.get(key) ?? open(setup);
    opened.delete(key);
    opened.set(key, directory);
    directory.users++;
    await directory.ready.catch((error) => {
      opened.delete(key);
      throw error;
    });
    return {
      path: directory.path,
      call: directory.call,
      release() {
        directory.users--;
        closeIdle();
      },
    };
  };
}
