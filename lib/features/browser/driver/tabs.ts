import { existsSync } from "node:fs";
import type { BrowserContext, Locator, Page } from "playwright-core";
import type { Action, Outcome } from "../actions.ts";

const SCREENSHOTS = "/tmp/screenshots";
const MAX_CONSOLE_LINES = 200;
const MAX_PAGE_CHARACTERS = 30_000;
const ACTION_TIMEOUT_MS = 10_000;
/** A dev server compiles a page when it is first asked for. */
const NAVIGATION_TIMEOUT_MS = 60_000;
const SETTLE_MS = 3000;
const QUIET_MS = 250;

function required<Value>(value: Value | undefined, name: string): Value {
  if (value === undefined) throw new Error(`This action needs ${name}.`);
  return value;
}

function nextScreenshotPath(): string {
  let number = 1;
  while (existsSync(`${SCREENSHOTS}/screenshot-${number}.png`)) number++;
  return `${SCREENSHOTS}/screenshot-${number}.png`;
}

/** The browser's pages. Actions apply to the newest, as a person's would after a link opens a tab. */
export class Tabs {
  private readonly context: BrowserContext;
  private console: { text: string; isError: boolean }[] = [];
  private dialogs: string[] = [];
  private openRequests = 0;

  constructor(context: BrowserContext) {
    this.context = context;
    context.setDefaultTimeout(ACTION_TIMEOUT_MS);
    context.setDefaultNavigationTimeout(NAVIGATION_TIMEOUT_MS);
    context.on("console", (message) => this.log(`${message.type()}: ${message.text()}`, message.type() === "error"));
    context.on("weberror", (error) => this.log(`uncaught: ${error.error().stack ?? error.error().message}`, true));
    context.on("request", () => this.openRequests++);
    context.on("requestfinished", () => this.openRequests--);
    context.on("requestfailed", (request) => {
      this.openRequests--;
      this.log(`failed: ${request.url()} ${request.failure()?.errorText}`, false);
    });
    context.on(
      "response",
      (response) => response.status() >= 400 && this.log(`${response.status()}: ${response.url()}`, false),
    );
    context.on("dialog", (dialog) => {
      this.dialogs.push(`Accepted a ${dialog.type()} dialog: ${dialog.message().slice(0, 500)}`);
      dialog.accept().catch(() => {});
    });
  }

  async perform(action: Action): Promise<Outcome> {
    if (action.action === "console") {
      const lines = this.console.splice(0).map(({ text }) => text);
      return { text: lines.join("\n").slice(-MAX_PAGE_CHARACTERS) || "The console has nothing new." };
    }
    if (action.action === "open" && this.context.pages().length === 0) await this.context.newPage();
    if (action.action === "screenshot") {
      const path = nextScreenshotPath();
      await (action.ref
        ? this.element(action).screenshot({ path })
        : this.page.screenshot({ path, fullPage: action.fullPage }));
      return { text: `Saved ${path}. Use share_file to show it to people.`, screenshot: path };
    }
    const status = await this.act(action);
    await this.settle();
    return { text: await this.describe(status) };
  }

  private get page(): Page {
    return required(this.context.pages().at(-1), 'an open page: use "open" first');
  }

  private element({ ref }: Action): Locator {
    const target = required(ref, "ref");
    return this.page.locator(/^(f\d+)?e\d+$/.test(target) ? `aria-ref=${target}` : target);
  }

  /** Returns the HTTP status, if the action loaded a page. */
  private async act(action: Action): Promise<number | undefined> {
    const { page } = this;
    const text = (): string => required(action.text, "text");
    const size = page.viewportSize();
    const actions = {
      open: async () => (await page.goto(required(action.url, "url")))?.status(),
      back: async () => (await page.goBack())?.status(),
      click: () => this.element(action).click(),
      hover: () => this.element(action).hover(),
      type: () => this.element(action).fill(text()),
      select: () => this.element(action).selectOption(text()),
      press: () => (action.ref ? this.element(action).press(text()) : page.keyboard.press(text())),
      resize: () =>
        page.setViewportSize({ width: required(action.width, "width"), height: action.height ?? size?.height ?? 800 }),
    };
    const result = action.action in actions ? await actions[action.action as keyof typeof actions]() : undefined;
    return typeof result === "number" ? result : undefined;
  }

  /** Waits for the requests that an action caused. A page that streams never goes quiet, so the wait is limited. */
  private async settle(): Promise<void> {
    const deadline = Date.now() + SETTLE_MS;
    do await new Promise((resolve) => setTimeout(resolve, QUIET_MS));
    while (this.openRequests > 0 && Date.now() < deadline);
  }

  private async describe(status: number | undefined): Promise<string> {
    const { page } = this;
    const snapshot = await page.ariaSnapshot({ mode: "ai" });
    const errors = this.console.filter(({ isError }) => isError).length;
    return [
      `${await page.title()} (${page.url()}${status && status !== 200 ? `, status ${status}` : ""})`.trim(),
      ...this.dialogs.splice(0),
      ...(errors > 0 ? [`The console has ${errors} unread ${errors === 1 ? "error" : "errors"}.`] : []),
      snapshot.slice(0, MAX_PAGE_CHARACTERS) || "The page is empty.",
      ...(snapshot.length > MAX_PAGE_CHARACTERS ? ["[The rest is cut. A ref can also be a CSS selector.]"] : []),
    ].join("\n");
  }

  private log(text: string, isError: boolean): void {
    this.console = [...this.console.slice(1 - MAX_CONSOLE_LINES), { text: text.slice(0, 1000), isError }];
  }
}
