# Untested: no Docker engine has built this file. See docs/install.md.
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -ldflags=-s -o /out/freshet ./cmd/freshet \
 && cmd/package/licenses.sh ./cmd/freshet >/out/THIRD_PARTY_LICENSES.txt

FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates libstdc++6 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --home-dir /var/lib/freshet --shell /usr/sbin/nologin freshet \
 && install -d -m 700 -o freshet -g freshet /var/lib/freshet \
 && install -d -o freshet -g freshet /lake
COPY --from=build /out/freshet /usr/bin/
COPY --from=build /out/THIRD_PARTY_LICENSES.txt /src/LICENSE /usr/share/doc/freshet/
USER 10001:10001
VOLUME /var/lib/freshet
# A node refuses these addresses until it is given a certificate, or FRESHET_ALLOW_PLAINTEXT.
ENV FRESHET_DATA=/var/lib/freshet/data FRESHET_HTTP=:8081 FRESHET_GRPC=:8082 FRESHET_PG=:5433
EXPOSE 8081 8082 5433
ENTRYPOINT ["freshet"]
CMD ["serve"]
