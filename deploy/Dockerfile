# Written by `make generate` from tools/image. DO NOT EDIT.
# From the repository's root: docker build -f deploy/Dockerfile -t otelcol-slo:0.1.0 .
FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN make build && mkdir /state

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=build /src/dist/otelcol-slo /
COPY --from=build /src/dist/sloctl /
COPY --from=build --chown=10001:10001 /state /var/lib/otelcol-slo
COPY examples/fleet-gateway.yaml /etc/otelcol-slo/config.yaml
USER 10001:10001
ENV POD_IP=0.0.0.0
EXPOSE 13133/tcp 4317/tcp 8889/tcp
VOLUME /var/lib/otelcol-slo
ENTRYPOINT ["/otelcol-slo"]
CMD ["--config", "/etc/otelcol-slo/config.yaml"]
