# docker build -t decant .
# docker run --rm -it -u "$(id -u)" -v "$PWD:/work" -e DW_URL decant plan

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath \
      -ldflags "-s -w -X github.com/decant/decant/cmd/internal/cli.release=$VERSION" \
      -o /image/usr/local/bin/decant ./cmd/decant
# Large loads spill rows to /tmp.
RUN install -d -m 1777 /image/tmp /image/work

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /image/ /
USER 65532:65532
WORKDIR /work
ENTRYPOINT ["/usr/local/bin/decant"]
