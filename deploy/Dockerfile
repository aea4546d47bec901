# Packs the plain relay, from scripts/build-static plain. See docs/reference/deploying.md.
FROM alpine:3 AS files
# --keep-rooms takes a folder that the relay's user can write.
RUN install -d -m 700 -o 65532 -g 65532 /image/data

FROM scratch
# aarch64, armv7 or x86_64
ARG ARCHITECTURE
COPY --from=files /image /
COPY dist/roomlet-${ARCHITECTURE} /roomlet
USER 65532:65532
VOLUME /data
EXPOSE 6753/tcp 6754/tcp 6754/udp
ENTRYPOINT ["/roomlet", "--data", "/data"]
