// The options beside the problem. Each control has the name of its field in the request.

import { $ } from "./dom.js";

const form = $("#problem form");
const controls = [...form.querySelectorAll("[name]")];
const ownValues = new Map(); // of the controls that are locked, to give back later

export function chosenOptions() {
  const given = controls.filter((control) => control.value !== "");
  return Object.fromEntries(given.map(({ name, type, value }) => [name, type === "number" ? Number(value) : value]));
}

/** Show the options that the problem's JSON sets, which are the ones that count. */
export function lockOptions(options) {
  for (const control of controls) {
    if (!control.disabled) ownValues.set(control, control.value);
    control.disabled = control.name in options;
    control.value = control.disabled ? (options[control.name] ?? "") : ownValues.get(control);
  }
}

$("details", form).addEventListener("invalid", ({ currentTarget }) => (currentTarget.open = true), { capture: true });
