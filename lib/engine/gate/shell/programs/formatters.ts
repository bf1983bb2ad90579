import { currentFolder, operandsOrCurrentFolder, type Program, type Programs } from "./program.ts";

const formatter = (valued: string, rest: Program): Program => ({ valued, writes: operandsOrCurrentFolder, ...rest });

/** Linters and formatters, which can rewrite source files. */
export const FORMATTERS: Programs = {
  prettier: formatter("--config --ignore-path --log-level --parser --plugin", { when: "-w --write" }),
  "eslint stylelint oxlint": formatter("-c --config --ext -f --format --max-warnings --rule", { when: "--fix" }),
  biome: { subcommands: { "check format lint": formatter("--config-path", { when: "--write --fix --apply" }) } },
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
  "golangci-lint": { subcommands: { run: { when: "--fix", writes: currentFolder } } },
  "terraform tofu": {
    subcommands: {
      fmt: {
        writes: ({ words }) => (words.some((word) => /^--?(check|write=false)/.test(word)) ? [] : currentFolder()),
      },
    },
  },
  jest: { when: "-u --updateSnapshot", writes: currentFolder },
  vitest: { when: "-u --update", writes: currentFolder },
  ruff: {
    subcommands: {
      format: formatter("--config", { unless: "--check --diff" }),
      check: formatter("--config --select --ignore", { when: "--fix", unless: "--diff" }),
    },
  },
};
