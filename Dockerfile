# compose.yaml shows how to run this image, and explains each privilege that the sandbox needs.
ARG BASE=node:24-bookworm-slim

FROM ${BASE} AS build
WORKDIR /source
COPY . .
# The build's 2.6 GB of packages go in the same step, or they would take minutes to store as a layer.
RUN npm pack --pack-destination /tmp \
 && npm install --global --no-audit --prefix /opt/package /tmp/switchboard-*.tgz \
 && rm -rf node_modules .next packed /root/.npm

FROM ${BASE}
# newuidmap and newgidmap each get the one capability that they use, and no program stays setuid.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends bubblewrap ca-certificates curl git git-lfs libcap2-bin openssh-client ripgrep uidmap \
 && rm -rf /var/lib/apt/lists/* \
 && find / -xdev -type f -perm /6000 -exec chmod ug-s {} + \
 && setcap cap_setuid=ep /usr/bin/newuidmap cap_setgid=ep /usr/bin/newgidmap

# The sandboxes' users get ids far above those that a host gives to its own.
RUN groupadd --gid 10001 switchboard \
 && useradd --uid 10001 --gid switchboard --home-dir /data --no-create-home --no-log-init switchboard \
 && echo switchboard:1879113729:65536 | tee /etc/subuid > /etc/subgid \
 && install --directory --owner switchboard --group switchboard --mode 700 /data

COPY --from=build /opt/package /opt/package
# micromamba installs repos' toolchains.
RUN node --input-type=module --eval '(await import("/opt/package/lib/node_modules/switchboard/bin/setup/programs.js")).provide("micromamba")' \
 && rm -rf /root/.cache

ENV PATH=/opt/package/bin:$PATH HOST=0.0.0.0 SWITCHBOARD_HOME=/data/switchboard XDG_CACHE_HOME=/data/cache
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 3000
# The first start builds the sandboxes' base system, which needs privileges that an image's build does not have.
HEALTHCHECK --start-period=10m --interval=15s --timeout=5s CMD curl --fail --silent --noproxy '*' "http://127.0.0.1:${PORT:-3000}/healthz"
# Podman passes a container's capabilities on to its user. The server must hold none, and bubblewrap refuses any.
ENTRYPOINT ["setpriv", "--inh-caps=-all", "--ambient-caps=-all", "switchboard"]
CMD ["start"]
