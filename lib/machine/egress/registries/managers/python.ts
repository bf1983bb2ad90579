import { join } from "node:path";
import { parse } from "ini";
import { type Host, type Manager, pick, readFileOrEmpty, type Settings } from "./manager.ts";

/** Returns pip's settings, keyed by environment variable. */
function pipSettings({ variables, home, configFolder }: Host): Settings {
  const files = [
    "/etc/xdg/pip/pip.conf",
    "/etc/pip.conf",
    join(home, ".pip/pip.conf"),
    join(configFolder, "pip/pip.conf"),
    variables.PIP_CONFIG_FILE ?? "",
  ];
  const fromFiles = files.map((file) => {
    // In Python's INI dialect, a value continues over indented lines, and a colon can replace the equals sign.
    const text = readFileOrEmpty(file)
      .replace(/\r?\n[ \t]+(?![\w-]+\s*=|[#;[\s])/g, " ")
      .replace(/^([\w-]+)\s*:/gm, "$1=");
    const { global, install } = parse(text);
    return pick({ ...global, ...install }, /./, (name) => `PIP_${name.toUpperCase().replaceAll("-", "_")}`);
  });
  return Object.assign({}, ...fromFiles, pick(variables, /^PIP_/));
}

export const python: Manager = (host) => {
  const pip = pipSettings(host);
  return {
    env: {
      // uv writes this address into its lockfile, where PyPI's has no final slash.
      ...(pip.PIP_INDEX_URL && { UV_DEFAULT_INDEX: pip.PIP_INDEX_URL.replace(/\/$/, "") }),
      ...(pip.PIP_EXTRA_INDEX_URL && { UV_INDEX: pip.PIP_EXTRA_INDEX_URL }),
      ...pick(pip, /^PIP_((EXTRA_)?INDEX_URL|TRUSTED_HOST)$/),
      ...pick(host.variables, /^UV_(DEFAULT_INDEX|INDEX|INDEX_URL|EXTRA_INDEX_URL)$/),
    },
    certificateFiles: pick(pip, /^PIP_CERT$/),
  };
};
