// A problem: its `title`, its `json` as a Blob, and the outline of that (`costs`, `rows`, `names`, `options`).

import { request } from "./api.js";

const outliner = new Worker(new URL("outline.js", import.meta.url));

export async function problemOf(title, content) {
  const json = new Blob([content]);
  const { port1, port2 } = new MessageChannel();
  outliner.postMessage(json, [port2]);
  const { data: outline } = await new Promise((resolve) => (port1.onmessage = resolve));
  port1.close();
  return { title, json, ...outline };
}

/** JSON is taken as it is, which keeps its options. The server reads every other format. */
export async function problemIn(file) {
  if (/\.json$/i.test(file.name)) return problemOf(file.name, file);
  if (/\.json\.gz$/i.test(file.name)) {
    const inflated = new Response(file.stream().pipeThrough(new DecompressionStream("gzip"))).blob();
    return problemOf(file.name, await inflated.catch(() => Promise.reject(new Error("the file is not valid gzip"))));
  }
  const body = new FormData();
  body.append("file", file);
  return problemOf(file.name, await (await request("POST", "problems/read", { body })).blob());
}

/** The body of a request: the problem's own bytes, and those of `options` that it does not set itself. */
export function bodyOf(problem, options) {
  if (!problem.fieldsAt) return problem.json;
  const added = Object.entries(options).filter(([name]) => !(name in problem.options));
  const members = added.map(([name, value]) => `"${name}":${JSON.stringify(value)},`);
  return new Blob(["{", ...members, problem.json.slice(problem.fieldsAt)]);
}
