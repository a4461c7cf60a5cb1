# Any image with Python 3.11 or later, and its venv module, will do as the base.
ARG BASE_IMAGE=python:3.13-slim

FROM ${BASE_IMAGE} AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY rules rules
COPY debiasproxy debiasproxy
COPY bench/debiasbench bench/debiasbench
RUN python3 -m venv /opt/debiasproxy \
 && /opt/debiasproxy/bin/pip install --no-cache-dir -c constraints.txt . \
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
