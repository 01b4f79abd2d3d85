# The builder needs Rust, a C compiler and glibc's static libraries.
ARG BUILDER=docker.io/library/rust:1.95-bookworm

# The builder runs as the image's own platform, amd64 or arm64, so nothing is cross-compiled.
FROM ${BUILDER} AS build
WORKDIR /src
COPY . .
# With an explicit --target, crt-static stays away from procedural macros, which cannot be static.
RUN target="$(rustc --print host-tuple)" \
    && PCRE2_SYS_STATIC=1 RUSTFLAGS="-C target-feature=+crt-static" \
       cargo build --release --locked --bin ingress-guard --target "$target" \
    && cp "target/$target/release/ingress-guard" /ingress-guard

FROM scratch
LABEL org.opencontainers.image.title="ingress-guard" \
      org.opencontainers.image.description="A Kubernetes admission webhook for Ingress objects" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /ingress-guard /src/LICENSE /
USER 65532:65532
ENTRYPOINT ["/ingress-guard"]
CMD ["--help"]
