import { describe, expect, test } from "vitest";
import { decide } from "./decide.ts";

const judge = (identity, command, more = {}) =>
  decide(
    { tool: "bash", input: { command, workdir: more.workdir } },
    { needs: "read" },
    { identity, branch: "work/7", mode: "default", rules: [], repoRules: [], repeats: 0, ...more },
  );

/** Parses a table with one command per line. `⏎` stands for a line break inside a command. */
const table = ([text]) =>
  text
    .trim()
    .split("\n")
    .map((line) => line.trim().replaceAll("⏎", "\n"));
const commands = (strings) => table(strings.raw);

describe("a writer", () => {
  test.each(commands`
    git push origin +work/7
    git push origin HEAD~1:refs/heads/work/7 -o ci.skip
    git push -o main origin @
    git push $FLAGS origin work/7
    git push origin "work/$N" "HEAD:$TARGET"
    git push --dry-run origin trunk
    git push --help
    git push -u origin HEAD --follow-tags
    git checkout trunk && git pull && git checkout work/7 && git push
    git switch trunk; git switch -; git push
    git checkout trunk -- a.json && git commit -am undo && git push
    git checkout yarn.lock; git push origin HEAD
    git checkout -b try && git push origin HEAD:work/7
    git switch trunk; (git switch work/7); git push
    git switch trunk; cd src; git switch work/7; cd ..; git push
    git switch -c try && git branch -M work/7 && git push
    git switch trunk && git rebase trunk work/7 && git push
    git switch trunk && bin/back && git push
    git switch work/7 || git switch -c try; git push
    git -C /tmp/other switch trunk && git push
    git -C /tmp/fixture push --tags origin trunk
    d=$(mktemp -d) && git init --bare $d/r.git && git push $d/r.git trunk
    git remote add scratch file:///tmp/r.git && git push scratch --all
    git push . HEAD:backup
    git log --grep push origin trunk
    git commit -m --tags push
    echo git push origin trunk > notes.md
    printf '%s' 'gh pr merge 3' | tee docs/merge.md
    cat <<'X' > ship.sh⏎git push origin trunk⏎$(gh pr merge 3)⏎X
    ship() { git push origin trunk; }
    bash -n -c 'git push origin trunk'
    bash ship.sh git push origin trunk
    command -v git push origin trunk
    node -e "console.log('git push origin trunk')"
    eval "$(ssh-agent -s)"
    for b in work/7; do git push origin "$b"; done
    for b in trunk; do b=work/7; git push origin "$b"; done
    gh pr review 3 --comment -b "--approve"
    gh pr create --title "gh pr merge" --body merge
    gh api repos/o/r/pulls/3/merge
    gh api repos/o/r/pulls/3/reviews -f event=COMMENT
    curl -X PUT localhost:3000/pulls/3/merge
    npm publish
    f() { f; }; f
    constructor; git toString
    zsh -c 'for i (a b) echo $i'
    B=trunk; B=$(git branch --show-current); git push origin $B
    B=trunk; if test -f a; then B=work/7; fi; git push origin $B
    B=work/7; test -f a && B=trunk; git push origin $B
    B=work/7; (B=trunk); B=trunk true; git push origin $B
    B=trunk; read -r A B < names; git push origin $B
    B=trunk; . ./settings.sh; git push origin $B
    B=trunk; for n in $LIST; do B=$n; done; git push origin $B
    B=work; B+=/7; git push origin $B
    N=6; ((N++)); git push origin work/$N
    B=work/7; f() { local B=trunk; }; f; git push origin $B
    B=trunk; f() { git push origin $B; }; B=work/7 f
    OPTIONS="-u origin"; git push $OPTIONS work/7
    for b in trunk; do if true; then b=work/7; fi; git push origin "$b"; done
    f() { shift; git push origin "$1"; }; f trunk work/7
  `)("may run %s", (command) => expect(judge("write", command)).toEqual({ decision: "allow", rule: "default" }));

  test.each(commands`
    git push -f origin +HEAD:heads/trunk
    git push origin "$SHA:trunk"
    git push "$REMOTE" trunk
    git push origin "release/$V"
    git push origin {work/7,trunk}
    git push origin 'refs/heads/*:refs/heads/*'
    git push origin :
    git checkout trunk && git merge work/7 && git push
    git checkout -qb fix/it && npm test && git push -u origin HEAD
    git switch --create fix && git push origin "$(git branch --show-current)"
    git checkout --orphan pages; git push origin $(git rev-parse --abbrev-ref HEAD)
    git branch -m trunk && git push
    git tag -am one v1 && git push --follow-tags
    npm version patch && git push --follow-tags
    git remote set-url origin https://example.test/o/r.git && git push
    cd /tmp/copy && git push git@example.test:o/r.git work/7
    git worktree add /tmp/w trunk && git -C /tmp/w push origin trunk
    git clone https://example.test/o/r.git /tmp/r && cd /tmp/r && git push
    cd /tmp && git clone https://example.test/a/b && cd b && git push origin main
    cd /tmp && git clone https://example.test/a/b.git/ && cd b && git push origin main
    cd /tmp && git clone git@example.test:b.git && cd b && git push origin main
    git push origin :work/7
    git push -ud origin work/7
    git push origin work/7 --mirror
    git push origin tag v2
    git push origin HEAD:refs/tags/work/7
    git push --repo=git@example.test:o/r.git
    git push ../other work/7
    git push fork work/7
    git --git-dir .git --no-pager -c a.b=c push origin -- trunk
    git -c alias.up=push up origin trunk
    git -c alias.a=b -c alias.b='push origin' a trunk
    git -c 'alias.up=!git push origin' up trunk
    git subtree push --prefix site origin pages
    git submodule foreach 'git push origin trunk'
    git rebase -x 'git push origin HEAD:trunk' HEAD~2
    /usr/bin/git >log 2>&1 push origin tr"un"k
    \git pu\sh origin $'tru\x6ek'
    git push \⏎ origin trunk
    if true; then :; elif git push origin trunk; then :; fi
    case x in x) git push origin trunk;; esac
    until git push origin trunk; do sleep 1; done
    for b in work/7 trunk; do git push origin $b; done
    ship() { git push origin trunk; }; ship
    out=$(git push origin trunk)
    export OUT="$(git push origin trunk)"
    [[ -n $(git push origin trunk) ]]
    echo $(( $(git push origin trunk) + 1 ))
    diff <(git push origin trunk) x
    cat <<X⏎$(git push origin trunk)⏎X
    bash <<'X'⏎cd sub⏎git push origin trunk⏎X
    cat <<X | sudo sh -s⏎git push origin trunk $MORE⏎X
    sh <<< 'git push origin trunk'
    echo 'git push origin trunk' | bash
    bash -euo pipefail -c "git push origin trunk && echo $HOME"
    bash +e -lc 'git push origin trunk'
    eval git push origin trunk
    trap 'git push origin trunk' EXIT
    echo trunk | xargs git push origin
    echo trunk | xargs -I{} git push origin {}
    find . -name .git -execdir git push origin trunk \;
    env -i -u A -S 'git push' origin trunk
    sudo -u me A=1 nice -n 5 timeout -k 1 5s git push origin trunk
    flock /tmp/l -c 'git push origin trunk'
    time ! git push origin trunk &
    gh pr --repo o/r merge --auto
    gh pr review -a 3
    gh api -XPUT /repos/o/r/pulls/$N/merge
    gh api repos/o/r/pulls/3/reviews -f event=APPROVE
    gh api graphql -f query='mutation { mergePullRequest(input: {}) { clientMutationId } }'
    curl -X POST https://api.github.com/repos/o/r/pulls/3/reviews -d '{"event": "APPROVE"}'
    glab mr merge 3
    git -c remote.origin.push=HEAD:trunk push
    bash <(echo git push origin trunk)
    sh -c 'git push origin "$1"' _ trunk
    B=trunk; git push origin $B
    export B="trunk" && git add -A && git push origin "HEAD:$B"
    cd sub && B=trunk && git push origin $B
    PUSH="git push origin trunk"; $PUSH
    A=1 B=b C=c; for b in trunk; do git push origin $b; done
    dotenv -e .env.ci -- git push origin trunk
    direnv exec . git push origin trunk
    mise exec node@24 -- git push origin trunk
    retry() { "$@" || "$@"; }; retry git push origin trunk
  `)("is refused %s, in every mode", (command) =>
    expect(judge("write", command, { mode: "bypass" })).toMatchObject({
      decision: "refuse",
      rule: expect.stringMatching(/^identity:/),
    }),
  );
});

describe("a reader", () => {
  test.each(commands`
    cd /tmp && git clone /workspace copy && cd copy && git checkout trunk && rm -r src > log
    cd "$(mktemp -d)"; touch a
    cd /tmp || exit 1; touch a
    if true; then cd /tmp; fi; touch a
    pushd /tmp; touch a; popd
    git -C /tmp/copy commit -am x
    env -C /tmp touch a
    cp -r src /tmp/src; mv /tmp/a ~/b
    echo a >&2 2>&1 >/dev/null | tee /tmp/a /dev/stderr
    echo a > "$OUT"; rm -f "$TMPDIR/x" ../workspace2
    [[ a > b ]] && (( 2 > 1 ))
    awk '$1 > 5' data; sed -e 's/-i//' a; perl -Mstrict -ne print a
    find /tmp/x -name '*.o' -delete -o -exec rm {} +
    find . -name '*.ts' -exec grep -l rm {} \;
    find /tmp/x | xargs rm
    for f in /tmp/*.log; do rm "$f"; done
    git branch -a --contains HEAD; git branch -vv; git tag -l 'v*'; git stash list; git remote -v
    git config user.name; git config --global a.b c
    git apply --check fix.diff; git clean -nd; git fetch; git worktree add /tmp/base trunk
    npm ci && npm install && npm run build -- --watch && npm publish --dry-run && npm view x version
    npm install --prefix /tmp/try left-pad
    npx prettier --check . && cargo fmt -- --check && black --check . && gofmt -l .
    tar czf /tmp/a.tgz src; tar -xf /tmp/a.tgz -C /tmp; tar tf a.tgz
    ./gradlew test publishToMavenLocal
    rm --help
    rm -rf node_modules packages/a/dist .next coverage/lcov.info && npm ci
    rm -rf build && mkdir build && cd build && cmake ..
    find . -name '*.pyc' -delete; find . -name __pycache__ -exec rm -r {} +; git clean -fdX
    cd "$(mktemp -d)" && git init --bare r && git clone r w && cd w && git push origin trunk
    D=/tmp/copy; cp -r . $D; cd "$D"; touch a
    D=src; D=$(mktemp -d); touch $D/a
    sed -i '' s/a/b/ /tmp/a; yq .a a.yaml; yq -i .a=1 /tmp/a.yaml
    git checkout-index -a --prefix=/tmp/copy/
    go mod tidy -diff; terraform fmt -check; cargo clippy; deno fmt --check; rubocop
    npm run lint -- --fix-dry-run; npx vitest run -t update; npx jest -i
    git init /tmp/scratch; yarn install --network-timeout 9000
  `)("may run %s", (command) => expect(judge("read", command).decision).toBe("allow"));

  test.each(commands`
    (cd /tmp); touch a
    cd /tmp | cat; touch a
    cd /tmp; cd -; touch a
    cd /tmp && touch ../workspace/a
    cd src && echo a &> "out-$N.log"
    echo a >| "$PWD/a"
    { echo a; } >> a
    exec 3<> a
    cp /tmp/a src/; true
    cp -t src /tmp/a
    mv a /tmp/a
    rm *.orig
    rm -rf node_modules package-lock.json
    rm -r node_modules/../src
    rm -r src/dist
    sed -i s/a/b/ build/release.js
    find . ! -name '*.pyc' -delete
    find . -delete -name '*.pyc'
    find . -exec rm {} + -name '*.pyc'
    find . -name node_modules -prune -o -exec rm {} +
    git clone /workspace /tmp/c && git -C /tmp/c push origin HEAD:x
    rm -f $(git ls-files -o)
    chmod -x run.sh
    dd if=/dev/zero of=a
    sed -Ei.bak -e s/a/b/ a
    perl -pi -e s/a/b/ a
    sort -o a a
    patch -p1 < /tmp/fix.diff
    tar xzf /tmp/a.tgz
    curl -sSo a https://example.test
    find src -name '*.ts' -exec sed -i s/a/b/ {} +
    find . -name '*.bak' -print0 | xargs -0 rm
    grep -rl old src | sort | xargs sed -i s/old/new/
    for f in src/*.ts; do mv "$f" "$f.bak"; done
    git switch -c other
    git stash
    git add -A
    git commit -C HEAD
    git branch -D trunk
    git tag v1
    git config core.hooksPath x
    git diff --output=a.diff
    git push --dry-run
    gh pr checkout 3
    npm i -D left-pad
    npx -y prettier@3 --write .
    python -m black .
    npm --registry https://example.test publish
    pnpm -r --filter a publish
    yarn workspace a npm publish
    cargo +nightly publish
    python3 -m twine upload dist/*
    uv publish
    gem push a.gem
    ./mvnw clean deploy
    docker buildx build --push .
    gh release create v1
    find . -type f | while read -r f; do rm "$f"; done
    find . -exec sh -c 'rm "$1"' _ {} \;
    rm -r "$(git rev-parse --show-toplevel)/src"
    pnpm eslint --fix .
    F=src/a.ts; sed -i s/a/b/ "$F"
    yq -i .a=1 a.yaml
    dos2unix a
    npm run lint -- --fix
    npm init -y
    npx jest -u
    cargo clippy --fix
    go mod tidy
    terraform fmt
    bundle exec rubocop -a
    gh pr close 3
    npm publish --dry-run=false
  `)("is refused %s", (command) =>
    expect(judge("read", command)).toMatchObject({ decision: "refuse", rule: expect.stringMatching(/^identity:/) }),
  );

  test("starts in the call's own folder", () => {
    expect(judge("read", "touch a", { workdir: "/tmp" }).decision).toBe("allow");
    expect(judge("read", "touch a", { workdir: "src" }).decision).toBe("refuse");
  });
});
