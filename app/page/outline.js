// A worker that reads what the page needs of a problem, so that no length of JSON holds up the page itself.
// It judges nothing: the server gets the bytes as they came, and says what is wrong with them.

const OPENING_BRACE = "{".charCodeAt(0);

onmessage = async ({ data: json, ports: [port] }) => {
  try {
    const bytes = new Uint8Array(await json.arrayBuffer());
    const { c, A, b, names, start, senses, ...options } = JSON.parse(new TextDecoder().decode(bytes));
    const fieldsAt = bytes.indexOf(OPENING_BRACE) + 1;
    port.postMessage({ costs: Float64Array.from(c), rows: b.length, names, options, fieldsAt });
  } catch {
    port.postMessage({ options: {} });
  }
};
