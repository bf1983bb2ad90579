// What the server asks of the browser's driver, one JSON line at a time.

export const ACTIONS = [
  "open",
  "read",
  "click",
  "type",
  "select",
  "press",
  "hover",
  "back",
  "resize",
  "screenshot",
  "console",
] as const;

export const PLAYWRIGHT = "/opt/switchboard-browser/playwright-core";
export const DRIVER = "/opt/switchboard-browser/driver.cjs";

export interface Action {
  action: (typeof ACTIONS)[number];
  url?: string;
  ref?: string;
  text?: string;
  width?: number;
  height?: number;
  fullPage?: boolean;
}

export interface Outcome {
  text: string;
  isError?: boolean;
  /** The path of a screenshot in the sandbox. */
  screenshot?: string;
}
