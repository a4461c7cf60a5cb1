# Any image with Python 3.11 or later, and its venv module, will do as the base.
ARG BASE_IMAGE=python:3.13-slim

FROM ${BASE_IMAGE} AS build
# Python's own images bring its headers, and Debian's python3 does not.
RUN if command -v apt-get; then \
      headers=$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h \
      && apt-get update -qq \
      && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
         gcc libc6-dev $([ -e "$headers" ] || echo python3-dev); \
    fi
WORKDIR /source
COPY pyproject.toml hatch_build.py constraints.txt README.md LICENSE ./
COPY rules rules
COPY debiasproxy debiasproxy
COPY bench/debiasbench bench/debiasbench
# A base with neither apt-get nor gcc gets the plain build.
RUN python3 -m venv /opt/debiasproxy \
 && HATCH_BUILD_HOOKS_ENABLE=$(command -v gcc >/dev/null && echo 1) \
    /opt/debiasproxy/bin/pip install --no-cache-dir -c constraints.txt . \
 && /opt/debiasproxy/bin/pip uninstall -y pip

FROM ${BASE_IMAGE}
COPY --from=build /opt/debiasproxy /opt/debiasproxy
RUN install -d -o 10001 -g 10001 /data
ENV PATH=/opt/debiasproxy/bin:$PATH \
    DEBIASPROXY_HOST=0.0.0.0 \
    DEBIASPROXY_STORE=/data/links.db
# A number, since Kubernetes cannot verify runAsNonRoot for a name.
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8787
HEALTHCHECK --interval=30s --timeout=5s --start-period=10s CMD ["python", "-m", "debiasproxy.probe"]
ENTRYPOINT ["debiasproxy"]
CMD ["serve"]
