FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETOS TARGETARCH VERSION
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-s -w -X github.com/llm-hygiene/llm-hygiene/internal/cli.version=$VERSION" \
    -o /out/llm-hygiene ./cmd/llm-hygiene
RUN mkdir /out/data

FROM scratch
# The providers' certificates are checked against these.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/llm-hygiene /usr/local/bin/
COPY --from=build --chown=65532:65532 /out/data /data
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
ENV HOME=/data TMPDIR=/data
WORKDIR /data
EXPOSE 8787
ENTRYPOINT ["/usr/local/bin/llm-hygiene"]
CMD ["serve", "--listen", ":8787"]
