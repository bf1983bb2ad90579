# yaml-language-server: $schema=./config.schema.json
#
# Copy this file to config.yaml, and take the # off the blocks that you need. None is required.
# Keys and secrets go in .env.local beside it; this file only names their variables.
# `switchboard config reload` makes a change live. docs/reference/settings.md lists every key.

extends: builtin

# What every run gets, unless its channel, its requester or the request says otherwise.
#defaults:
#  model: local/m
#  effort: medium

# A built-in provider, such as anthropic or openai, needs only its key. Describe any other here.
#providers:
#  local:
#    wire: openai-chat
#    baseUrl: http://127.0.0.1:8080/v1
#    apiKeyEnv: LOCAL_KEY            # leave out for a server that needs no key
#    models:
#      m: { context: 128000, maxOutput: 16000, reasoning: true }

# A named model, effort and harness, for agents to share.
#profiles:
#  deep: { harness: opencode, effort: high }

# Change a built-in agent, or add one that extends it.
#agents:
#  review: { profile: deep }
#  docs: { extends: coding, instructions: Change documentation only. }

# The harness of each agent. This beats `agents`, so it is the place to roll back.
#harness:
#  coding: pi

# A person's settings beat their channel's, which beat all of the above.
#channels:
#  dev: { harness: { coding: opencode }, repo: api }
#users:
#  alice: { effort: high }

#forges:
#  code: { kind: gitea, url: https://git.example.com, tokenEnv: GITEA_TOKEN }   # or github, gitlab

#repos:
#  api:
#    url: https://github.com/acme/api.git   # HTTPS, SSH or a local path
#    tokenEnv: API_GIT_TOKEN
#    setup: npm ci
#    # Without access, everyone who is admitted may use the repo. Write includes read, and admins have both.
#    access: { read: [group:finance], write: [alice] }

#groups:
#  finance: [alice, bob]

# When each harness summarises a long conversation, in tokens.
#opencode:
#  compaction: { buffer: 20000, keepTokens: 8000 }
#pi:
#  compaction: { reserveTokens: 16384, keepRecentTokens: 20000 }

# Rules for the gate, in OpenCode's syntax, for both harnesses.
#permission:
#  bash: { "npm publish*": ask }

# The hosts that a sandbox may reach, besides its repo and the package registries.
#egress:
#  allow: [docs.example.com]

#limits:
#  maxMinutes: 90
#  maxTurns: 500
#  maxUsd: 20
#  maxLiveRuns: 50                   # on each node

# Threads are kept for ever unless this is set.
#retention:
#  threadDays: 180

# Without this, people sign in by one-time link only.
#signIn:
#  allow: [example.com]
#  github: { clientId: Ov23liExample, clientSecretEnv: GITHUB_CLIENT_SECRET }
