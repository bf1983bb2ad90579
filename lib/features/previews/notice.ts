import type { ServerResponse } from "node:http";

const escapeHtml = (text: string): string => text.replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);

const STYLE =
  ":root{color-scheme:light dark}body{font:15px/1.5 system-ui,sans-serif;max-width:30rem;margin:25vh auto;padding:0 1.5rem}h1{font-size:1.1rem}";

/** Shows a visitor why there is no app to show. With `retries`, the page reloads until there is. */
export function sendNotice(
  response: ServerResponse,
  status: number,
  text: string,
  runUrl: string,
  retries = false,
): void {
  if (response.headersSent) return void response.destroy();
  response.writeHead(status, {
    "content-type": "text/html; charset=utf-8",
    "cache-control": "no-store",
    connection: "close",
  });
  response.end(
    `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">${retries ? '<meta http-equiv="refresh" content="5">' : ""}<title>Preview</title><style>${STYLE}</style><h1>This preview is not available</h1><p>${escapeHtml(text)}<p><a href="${escapeHtml(runUrl)}">Open the run</a>`,
  );
}
