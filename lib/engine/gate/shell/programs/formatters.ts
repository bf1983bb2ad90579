import { here, operandsOrHere, type Program, type Programs } from "./program.ts";

const formatter = (valued: string, rest: Program): Program => ({ valued, writes: operandsOrHere, ...rest });

/** Linters and formatters, which can rewrite source files. */
export const FORMATTERS: Programs = {
  prettier: formatter("--config --ignore-path --log-level --parser --plugin", { when: "-w --write" }),
  "eslint stylelint oxlint": formatter("-c --config --ext -f --format --max-warnings --rule", { when: "--fix" }),
  biome: { verbs: { "check format lint": formatter("--config-path", { when: "--write --fix --apply" }) } },
  "gofmt goimports shfmt": formatter("-r -i", { when: "-w" }),
  "clang-format autopep8 yapf": formatter("--style", { when: "-i --in-place" }),
  "black isort rustfmt": {
    valued: "-l --line-length --config --profile --edition",
    unless: "--check --check-only -c --diff",
    writes: (args) => args.operands.filter((path) => path !== "-"),
  },
  "rubocop standardrb": formatter("-c --config --only --except -f --format", {
    when: "-a -A --autocorrect --autocorrect-all --fix",
  }),
  "golangci-lint": { verbs: { run: { when: "--fix", writes: here } } },
  "terraform tofu": {
    verbs: {
      fmt: { writes: ({ words }) => (words.some((word) => /^--?(check|write=false)/.test(word)) ? [] : here()) },
    },
  },
  jest: { when: "-u --updateSnapshot", writes: here },
  vitest: { when: "-u --update", writes: here },
  ruff: {
    verbs: {
      format: formatter("--config", { unless: "--check --diff" }),
      check: formatter("--config --select --ignore", { when: "--fix", unless: "--diff" }),
    },
  },
};
