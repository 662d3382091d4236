// Requests to the server. Paths are relative, so the page also works behind a proxy's prefix.

import { apiKey } from "./identity.js";

/** The response, if it is a success. Otherwise it throws the server's own message, with the `status`. */
export async function request(method, path, { query, body, signal } = {}) {
  const headers = apiKey() ? { Authorization: `Bearer ${apiKey()}` } : {};
  // A browser sends a request again by itself if a connection breaks. (`randomUUID` would need HTTPS.)
  if (method === "POST") headers["Idempotency-Key"] = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const url = query ? `${path}?${new URLSearchParams(query)}` : path;
  const response = await fetch(url, { method, headers, body, signal, cache: "no-store" }).catch((error) => {
    throw signal?.aborted ? error : new Error("The server cannot be reached.");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({})); // a proxy's error is not JSON
  throw Object.assign(new Error(detail ?? `The server answered ${response.status}.`), { status: response.status });
}

export const get = async (path, options) => (await request("GET", path, options)).json();
export const post = async (path, options) => (await request("POST", path, options)).json();

/** The newest of a route's server-sent events, each time that more have come. `EventSource` could send no key. */
export async function* events(path, options) {
  const reader = (await request("GET", path, options)).body.pipeThrough(new TextDecoderStream()).getReader();
  try {
    for (let unended = "", part; !(part = await reader.read()).done; ) {
      const lines = part.value.split("\n");
      lines[0] = unended + lines[0];
      unended = lines.pop();
      const newest = lines.findLast((line) => line.startsWith("data:"));
      if (newest) yield JSON.parse(newest.slice("data:".length));
    }
  } finally {
    reader.cancel().catch(() => {}); // it may have broken
  }
}
