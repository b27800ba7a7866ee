// call.js URL CODEC: calls a server with Connect's own client, and prints what came back.
// The API's descriptors come on standard input.
import { readFileSync } from "node:fs";
import { createFileRegistry, fromBinary } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema, timestampNow } from "@bufbuild/protobuf/wkt";
import { Code, createClient } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-node";

const [baseUrl, codec] = process.argv.slice(2);
const registry = createFileRegistry(fromBinary(FileDescriptorSetSchema, readFileSync(0)));
const client = createClient(
  registry.getService("mutuals.v1.MutualsService"),
  createConnectTransport({ baseUrl, httpVersion: "1.1", useBinaryFormat: codec === "proto" }),
);
const options = { timeoutMs: 60_000, headers: { authorization: "Bearer secret" } };
const refusal = (error) => console.log(`${Code[error.code]}: ${error.rawMessage}`);

const edges = [{ source: "ana", target: "bo", time: timestampNow() }];
const { revision } = await client.addEdges({ edges }, options);
const request = { node: "ana", maxNamedMutuals: 3, minRevision: revision };
for (const { node, mutuals } of (await client.suggestFriends(request, options)).suggestions) {
  console.log(`${node} knows ${mutuals.join(", ")}`);
}
console.log((await client.getStats({}, options)).edgeCount);
await client.suggestFriends({}, options).catch(refusal);
await client.getStats({}).catch(refusal);
