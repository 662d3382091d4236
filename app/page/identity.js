// Whose data the page shows: the API key, kept in this tab, and the namespace, kept in the address.

import { $ } from "./dom.js";

const KEY = "ltmn-key";
const dialog = $("#key");
const field = $("#namespace");

/** Sends "key" and "namespace" when either has changed. */
export const changes = new EventTarget();

export const apiKey = () => sessionStorage.getItem(KEY) ?? "";

export function namespace() {
  if (!field.validity.valid) throw new Error("A namespace is 1 to 64 letters, digits, hyphens or underscores.");
  return field.value;
}

export function setNamespace(name) {
  if (field.value !== name) field.value = name;
  history.replaceState(null, "", `?${new URLSearchParams({ namespace: name })}`);
  changes.dispatchEvent(new Event("namespace"));
}

field.value = new URLSearchParams(location.search).get("namespace") ?? field.defaultValue;
field.oninput = () => setNamespace(field.value);

$("#open-key").onclick = () => {
  $("input", dialog).value = apiKey();
  dialog.showModal();
  $("input", dialog).select();
};
$("[type=button]", dialog).onclick = () => dialog.close();
$("form", dialog).onsubmit = () => {
  const key = $("input", dialog).value.trim();
  if (key === apiKey()) return;
  sessionStorage.setItem(KEY, key);
  changes.dispatchEvent(new Event("key"));
};
