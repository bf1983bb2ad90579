// `npm start` runs this first, because Windows could not even run the script that starts the server.
import { exitWithError, isCheckout, isWindows } from "./shell.js";

if (isWindows)
  exitWithError(
    [
      "The server needs Linux for its sandbox. On Windows, start it in one of these ways:",
      `  docker compose up    ${isCheckout ? "in this folder" : "in a clone of Switchboard"}, with Docker Desktop running`,
      "  npm start            in a clone inside WSL2, which `wsl --install` sets up",
      `The other commands work here against a server: begin with \`${isCheckout ? "node bin/launch.js" : "switchboard"} login --url <address>\`.`,
    ].join("\n"),
  );
