# Not built or tested yet: see docs/deploy.md.
FROM node:22-bookworm AS build
WORKDIR /app
COPY . .
# The full image has the compiler that better-sqlite3 needs when it cannot fetch a binary.
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/migrations migrations
COPY --from=build /app/dist dist

RUN install -d -o node -g node -m 700 /data
USER node
VOLUME /data
ENV NODE_ENV=production DEADHOP_DATA=/data DEADHOP_HOST=0.0.0.0
EXPOSE 8787

HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:8787/healthz').then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["node", "dist/cli.js"]
CMD ["serve"]
