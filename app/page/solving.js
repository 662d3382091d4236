// Sending the problem: to be solved, compared, or queued as a job.

import { post } from "./api.js";
import { $, action } from "./dom.js";
import { currentProblem } from "./editor.js";
import { namespace, setNamespace } from "./identity.js";
import { followNew } from "./jobs.js";
import { chosenOptions } from "./options.js";
import { bodyOf } from "./problem.js";
import { beginResult, clearResult, showResult } from "./result.js";

const WAITING = { solve: "Solving…", compare: "Solving, and then giving CBC the same time…" };
const card = $("#problem");
const form = $("form", card);

async function solve(route, problem, body) {
  const signal = beginResult(problem.title, WAITING[route], clearResult);
  const reply = await post(route, { body, signal }).catch((error) => {
    if (!signal.aborted) clearResult();
    throw error;
  });
  showResult(reply, problem);
}

form.onsubmit = action(card, async ({ value: route }) => {
  const problem = await currentProblem();
  const body = bodyOf(problem, { ...chosenOptions(), namespace: namespace() });
  if (route === "job") followNew(await post("jobs", { body }), problem);
  else await solve(route, problem, body);
  const { namespace: used = namespace() } = problem.options;
  setNamespace(used ?? "default"); // the JSON's own, if it has one; either way the other cards refresh
});

form.onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    form.requestSubmit($(".primary", form));
  }
};
