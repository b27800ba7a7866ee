// suggest.js USER FRIEND: adds a friendship, then prints whom USER might know.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

const DEADLINE_MS = 10_000;
const { MUTUALS_SERVER = "127.0.0.1:50051", MUTUALS_TOKEN = "", MUTUALS_TLS_CA } = process.env;
const nearby = (path) => fileURLToPath(new URL(path, import.meta.url));

const proto = loadSync(nearby("../../../proto/mutuals/v1/mutuals.proto"), { defaults: true });
const { MutualsService } = grpc.loadPackageDefinition(proto).mutuals.v1;
const client = new MutualsService(
  MUTUALS_SERVER,
  MUTUALS_TLS_CA
    ? grpc.credentials.createSsl(readFileSync(MUTUALS_TLS_CA))
    : grpc.credentials.createInsecure(),
  { "grpc.service_config": readFileSync(nearby("../service_config.json"), "utf8") },
);

function call(method, request) {
  const metadata = new grpc.Metadata();
  metadata.set("authorization", `Bearer ${MUTUALS_TOKEN}`);
  const deadline = Date.now() + DEADLINE_MS;
  return promisify(client[method]).call(client, request, metadata, { deadline });
}

const [user, friend] = process.argv.slice(2);
const time = { seconds: Math.floor(Date.now() / 1000) };
const added = await call("addEdges", { edges: [{ source: user, target: friend, time }] });
const page = await call("suggestFriends", {
  node: user,
  maxNamedMutuals: 3,
  minRevision: added.revision,
});
for (const { node, mutuals } of page.suggestions) {
  console.log(`${node} knows ${mutuals.join(", ")}`);
}
client.close();
