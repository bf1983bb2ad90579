import { expect, test } from "vitest";
import { isReadOnlyCommand } from "./read-only.ts";

const onlyReads = (command) => isReadOnlyCommand({ tool: "bash", input: { command } });

test.each([
  "echo step 1",
  "cd src && ls -la | head -n 5; cat $FILE 2>/dev/null",
  "git status --short && git log -3 --stat 2>&1",
  "find . -name '*.ts' | wc -l",
  "sed -n 10,20p src/sum.js",
])("%s needs no checkpoint", (command) => expect(onlyReads(command)).toBe(true));

test.each([
  "echo x > file",
  "echo x > dev/null",
  "cat a >> $OUT",
  "{ ls; } > list",
  "echo $(touch x)",
  "cat <(rm x)",
  "ls | xargs rm",
  "./cat x",
  "$TOOL x",
  "npm test",
  "git diff --output=x",
  "git commit -m x",
  "find . -delete",
  "find . $FLAGS",
  "sed -n 1p -i file",
  "sed -n '1w out' file",
  "echo 'unclosed",
])("%s may change files", (command) => expect(onlyReads(command)).toBe(false));
