// Starts the page. Each card's module attaches its own handlers as it is imported.

import "./memory.js";
import "./solving.js";
import { changes } from "./identity.js";
import { refreshAll } from "./polling.js";
import { clearResult } from "./result.js";

changes.addEventListener("key", clearResult); // it may be another tenant's
changes.addEventListener("key", refreshAll);
changes.addEventListener("namespace", refreshAll);
document.addEventListener("visibilitychange", refreshAll);
// A job is queued sooner than the second click of a double click comes.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.matches("form button")) event.preventDefault();
});
refreshAll();
