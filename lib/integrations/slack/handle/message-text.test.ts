import { expect, test } from "vitest";
import { decodeProse } from "./decode.ts";
import { messageText } from "./message-text.ts";

const plain = (text) => ({ type: "plain_text", text });
const mrkdwn = (text) => ({ type: "mrkdwn", text });
const section = (text) => ({ type: "section", text: mrkdwn(text) });
const rich = (...elements) => ({ type: "rich_text", elements: [{ type: "rich_text_section", elements }] });
const word = (text) => ({ type: "text", text });
const cell = (text) => ({ type: "raw_text", text });
const shown = (message) => decodeProse(messageText(message), new Map([["@U2", "bob"]]));

test.each([
  [
    "an alert's blocks",
    [
      { type: "header", text: plain("Error in <main>") },
      { ...section("<https://x.test/1|TypeError>"), fields: [mrkdwn("*Env* prod"), mrkdwn("*Count* 3")] },
      { type: "divider" },
      { type: "context", elements: [mrkdwn("api"), plain("just now")] },
      { type: "actions", elements: [{ type: "button", text: plain("Logs"), url: "https://x.test/logs" }] },
      { type: "image", alt_text: "A spike", image_url: "https://x.test/a.png" },
    ],
    "Error in <main>\nTypeError (https://x.test/1)\n*Env* prod\n*Count* 3\napi just now\nLogs (https://x.test/logs)\nA spike",
  ],
  [
    "rich text",
    [rich(word("Ask "), { type: "user", user_id: "U2" }, word(" at "), { type: "link", url: "https://x.test" })],
    "Ask @bob at https://x.test",
  ],
  ["Markdown", [{ type: "markdown", text: "**List<T>** broke" }], "**List<T>** broke"],
  [
    "a table",
    [
      {
        type: "table",
        rows: [
          [cell("Host"), cell("Load")],
          [cell("db"), rich(word("9"))],
        ],
      },
    ],
    "Host | Load\ndb | 9",
  ],
  ["an unknown kind of block", [{ type: "new", title: plain("Down"), body: mrkdwn("Since noon") }], "Down\nSince noon"],
  ["malformed blocks", [null, 7, { type: "section" }, { type: "table", rows: "x" }], ""],
])("%s can be read in a message, an attachment or a forward", (_name, blocks, text) => {
  for (const message of [
    { blocks },
    { attachments: [{ blocks }] },
    { attachments: [{ message_blocks: [{ message: { blocks } }] }] },
  ])
    expect(shown({ text: "", ...message })).toBe(text);
});

test.each([
  ["a person's words once", { text: "*Hi*", blocks: [rich(word("Hi"))] }, "*Hi*"],
  ["an app's summary and its details", { bot_id: "B", text: "Alert", blocks: [rich(word("Disk"))] }, "Alert\nDisk"],
  ["a summary that the blocks repeat once", { bot_id: "B", text: "Disk", blocks: [section("Disk full")] }, "Disk full"],
  [
    "an attachment's link and footer",
    { attachments: [{ title: "Down", title_link: "https://x.test", footer: "Monitor", fallback: "Alert" }] },
    "Down (https://x.test)\nMonitor",
  ],
  ["a fallback when there is nothing else", { attachments: [{ fallback: "Alert" }] }, "Alert"],
])("the text has %s", (_name, message, text) => expect(shown(message)).toBe(text));
