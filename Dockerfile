# The image is the bundle on a bare Debian. It confines its scanner with no added capability. See docs/install.md.
FROM node:24-bookworm AS build
WORKDIR /source

# Dependencies first, so that a change to the code does not compile SQLite again.
COPY package.json package-lock.json .npmrc ./
COPY scripts scripts
RUN node scripts/install.js

COPY . .
RUN npm run bundle -- /release \
  && mkdir /opt/sallyport \
  && tar -xzf /release/*.tar.gz -C /opt/sallyport --strip-components=1

FROM debian:bookworm-slim
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/sallyport --shell /usr/sbin/nologin sallyport \
  && install -d -o sallyport -g sallyport -m 0700 /var/lib/sallyport
COPY --from=build /opt/sallyport /opt/sallyport

ENV PATH=/opt/sallyport/bin:$PATH SALLYPORT_DATA_DIR=/var/lib/sallyport SALLYPORT_HOST=0.0.0.0
USER 10001:10001
WORKDIR /var/lib/sallyport
VOLUME /var/lib/sallyport
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s \
  CMD ["/opt/sallyport/runtime/node", "/opt/sallyport/app/deploy/healthcheck.js"]
ENTRYPOINT ["sallyport"]
CMD ["serve"]
