# The binary runs on the C library of GIT_IMAGE, so that must be no older than RUST_IMAGE's.
ARG RUST_IMAGE=docker.io/library/rust:1-slim-trixie
ARG GIT_IMAGE=docker.io/library/debian:trixie-slim

FROM ${RUST_IMAGE} AS build
COPY Cargo.toml Cargo.lock /source/
COPY src /source/src
COPY benches /source/benches
# What `init` pins. Only a release knows.
ARG REVIEW_GATE_FROM
# The action on a branch builds this in every job, and can pass no argument. A release passes `release`.
ARG PROFILE=quick
RUN cargo build --profile "$PROFILE" --locked --manifest-path /source/Cargo.toml \
    && cp "/source/target/$PROFILE/review-gate" /review-gate

# Only git, its HTTP transport, the CA roots, and the libraries and licences that go with them.
FROM ${GIT_IMAGE} AS gather
RUN apt-get update && apt-get install --yes --no-install-recommends git ca-certificates
COPY --from=build /review-gate /usr/bin/
RUN set -eu; \
    programs="/usr/bin/review-gate /usr/bin/git /usr/lib/git-core/git-remote-http"; \
    libraries=$(ldd $programs | grep --only-matching '/[^ ]* ' | sort -u); \
    packages=$(dpkg --search $(realpath $libraries) | grep -v diversion | cut -d: -f1 | sort -u); \
    licences=$(printf '/usr/share/doc/%s/copyright ' git ca-certificates $packages); \
    mkdir -p /image/tmp; \
    chmod 1777 /image/tmp; \
    cp --parents --dereference $programs $libraries $licences /etc/ssl/certs/ca-certificates.crt /image; \
    ln -s git-remote-http /image/usr/lib/git-core/git-remote-https

FROM scratch
COPY --from=gather /image /
ENV PATH=/usr/bin
ENTRYPOINT ["/usr/bin/review-gate"]
CMD ["action"]
