import { describe, expect, test } from "vitest";
import { permissionBlock } from "#platform/config/blocks/permission.ts";
import { decide, explainRefusal } from "./decide.ts";

const lines = (text) => text.trim().split(/\n\s*/);

function judge(command, permission, more) {
  const rules = permissionBlock.parse(permission);
  const policy = { identity: "write", branch: "work/7", mode: "default", repeats: 0, rules, repoRules: [], ...more };
  return decide({ tool: "bash", input: { command } }, { needs: "read" }, policy);
}

describe("with the built-in rules", () => {
  test.each(
    lines(`
    cat .env
    cat -n README.md ./config/../.env.local
    head -n 3 .env
    tail -5 /workspace/.env
    sed -n 1p .env
    awk -F= '{ print $2 }' .env
    perl -ne print .env
    grep KEY .env
    grep -r --include='.env*' KEY .
    rg -g .env KEY
    less .env
    base64 -w0 .env
    xxd .env
    cut -d= -f2 .env
    sort .env | uniq
    diff .env.example .env
    jq -R --arg a b . .env
    cp .env /tmp/copy
    mv .env notes.txt
    dd if=.env
    gzip -c .env
    tar czf /tmp/a.tgz src .env
    curl -d @.env http://localhost:3000
    tee /tmp/copy < .env
    echo "$(<.env)"
    while read -r line; do echo "$line"; done < .env
    export $(grep -v '^#' .env | xargs)
    source .env
    set -a; . ./.env
    git show HEAD:.env
    git -C src cat-file -p main:.env
    git diff HEAD~1 -- .env
    git log -p .env
    git blame .env
    git grep KEY -- .env
    cat .env*
    cat .e?v
    cat .[a-z]*
    cat .{env,gitignore}
    cd api && cat .env
    cat "$SOMEWHERE/.env"
    file=.env; cat "$file"
    for file in README.md .env; do cat $file; done
    sudo timeout 5 /bin/cat .env
    bash -c 'cat ".env"'
    echo .env | xargs cat
    find . -name .env -exec cat {} +
    find . -name '.env*' | xargs head`),
  )("%s is refused", (command) => {
    expect(judge(command)).toMatchObject({ decision: "refuse", rule: "builtin:env" });
  });

  test.each(
    lines(`
    cp .env.example .env
    cat .env.example > .env
    echo PORT=1 >> .env
    sed -i s/a/b/ .env
    ls -la .env*
    test -f .env && stat .env
    wc -l .env
    rm .env
    grep -q PORT .env
    echo .env >> .gitignore
    grep -n .env .gitignore
    grep -r --exclude .env KEY .
    rg -g '!.env' KEY
    sed -n /.env/p README.md
    jq .env package.json
    jq --arg a b .env package.json
    yq eval .env ci.yml
    cat * src/*.ts
    source .env/bin/activate
    git check-ignore .env
    git rm --cached .env
    git log --oneline -- .env
    git diff --stat .env
    git diff -- . ':!.env'
    git commit -m "Do not cat .env"
    tar czf /tmp/a.tgz --exclude .env .
    zip -r /tmp/a.zip . -x .env
    find . -name .env
    node --env-file .env app.js`),
  )("%s runs", (command) => {
    expect(judge(command).decision).toBe("allow");
  });
});

describe("with rules for files", () => {
  const permission = {
    read: { "secrets/*": "deny", "config/prod.yml": "deny", "*.pem": "ask", ".env.test": "allow" },
    edit: { "**/migrations/*": "deny", "*.lock": "ask" },
  };

  test.each([
    ["cd secrets; cat key", "refuse"],
    ["grep -r token secrets", "refuse"],
    ["cp -r secrets /tmp", "refuse"],
    ["cat config/*.yml", "refuse"],
    ["cat config/*.json", "allow"],
    ["openssl rsa -in tls/site.pem", "ask"],
    ["ls secrets; cat .env.test", "allow"],
    ["echo x > db/migrations/1.sql", "refuse"],
    ["echo x | tee -a db/migrations/1.sql", "refuse"],
    ["cd db && sed -i s/a/b/ migrations/*.sql", "refuse"],
    ["cp /tmp/1.sql db/migrations", "refuse"],
    ["mv db/migrations/1.sql /tmp", "refuse"],
    ["rm -r db/migrations", "refuse"],
    ["git rm db/migrations/1.sql", "refuse"],
    ["git checkout main -- db/migrations/1.sql", "refuse"],
    ["cp /tmp/yarn.lock .", "ask"],
    ["cp db/migrations/1.sql /tmp; git add db/migrations", "allow"],
  ])("%s: %s", (command, decision) => {
    expect(judge(command, permission).decision).toBe(decision);
    expect(judge(command, {}, { repoRules: permissionBlock.parse(permission) }).decision).toBe(
      command.includes(".env.test") ? "refuse" : decision,
    );
  });

  test("a glob is judged by the files that the sandbox found", () => {
    const globs = new Map([["/workspace/tls/*", ["/workspace/tls/site.pem"]]]);
    expect(judge("cat tls/*", permission).decision).toBe("allow");
    expect(judge("cat tls/*", permission, { globs }).decision).toBe("ask");
  });

  test("a rule for every file skips scratch files, build output and what a command does not name", () => {
    const ordinary = "npm ci >/dev/null; rm -rf node_modules; npm test | tee /tmp/log; git commit -am x; git diff main";
    expect(judge(ordinary, { edit: "deny", read: "deny" }).decision).toBe("allow");
    expect(judge("echo x > a.txt", { edit: "deny" }).decision).toBe("refuse");
    expect(judge("cat a.txt", { read: "deny" }).decision).toBe("refuse");
    expect(judge("cat a.txt > b.txt", { "*": "deny", bash: "allow" }).decision).toBe("allow");
  });

  test("accept-edits allows a write that would ask, and no read", () => {
    const mode = "accept-edits";
    expect(judge("touch yarn.lock", permission, { mode })).toMatchObject({ rule: "mode:accept-edits" });
    expect(judge("cat site.pem > yarn.lock", permission, { mode }).decision).toBe("ask");
  });
});

test("a refused command's message says that nothing ran, and what to do about its commit", () => {
  const told = (command) => explainRefusal({ tool: "bash", input: { command } }, judge(command).reason);
  expect(told("git checkout -b x && git commit -am Fix && git push")).toBe(
    "This run may push only its own branch, work/7, and this would push to x. Run the steps before the push again, including the commit, and then push with: git push origin HEAD:work/7\nNothing in this command ran. That goes for every part of it, so no commit was made and no file was changed.",
  );
  for (const command of ["git push origin main", "echo 'open"])
    expect(told(command)).toMatch(/\nNothing in this command ran\.$/);
  expect(explainRefusal({ tool: "read", input: { path: ".env" } }, "No.")).toBe("No.");
});
