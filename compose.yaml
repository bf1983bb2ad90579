# Switchboard with its embedded database:   docker compose up
# With PostgreSQL:                          docker compose -f compose.yaml -f container/postgres.yaml up
name: switchboard

services:
  switchboard:
    build: .
    ports:
      - 127.0.0.1:${PORT:-3000}:${PORT:-3000}
    environment:
      PORT: ${PORT:-3000}
      PUBLIC_BASE_URL: ${PUBLIC_BASE_URL:-http://localhost:${PORT:-3000}}
    volumes:
      # The data folder, with config.yaml and .env.local, is /data/switchboard. Sandboxes mount overlays from it, which
      # works on a volume but not on a folder that is shared from macOS or Windows.
      - data:/data
    read_only: true
    tmpfs: [/tmp]
    # This reaps what a sandbox leaves behind when it is killed.
    init: true
    restart: unless-stopped
    stop_grace_period: 1m

    # The server runs as an ordinary user and holds no capability.
    cap_drop: [ALL]
    cap_add:
      # Only newuidmap and newgidmap can gain these, to give sandboxes a range of user ids. Without them, or with
      # no-new-privileges, sandboxes still work, but agents cannot install system packages.
      - SETUID
      - SETGID
    security_opt:
      # The default filter refuses the calls that make a sandbox. This one allows every call that it does not list, and
      # lists keyrings, BPF, io_uring, kernel modules and the like.
      - seccomp=./container/seccomp.json
      # The default AppArmor profile refuses every mount, even inside a sandbox's own namespace.
      - apparmor=unconfined
      # The kernel gives a sandbox its own /proc only if no part of the container's /proc is covered. The parts that
      # this uncovers can be read or changed only by root.
      - systempaths=unconfined

volumes:
  data:
