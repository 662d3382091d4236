// The card of the result. It belongs to one solve or job at a time.

import { drawChart } from "./chart.js";
import { $, action, fill, reporting } from "./dom.js";
import { duration, number, percent } from "./format.js";
import { resetVariables, showVariables } from "./variables.js";
import { notesOn, verdictOf, verdictOn } from "./verdict.js";

const card = $("#result");
const [stopButton, downloadButton] = [$("#stop"), $("#download")];
const [waiting, spinner] = [$("#waiting"), $("#waiting progress")];
const IDLE = waiting.textContent.trim();

let owner = new AbortController();

/** Take the card over. The signal that is returned aborts when another does. */
export function beginResult(title, message, stop) {
  owner.abort();
  owner = new AbortController();
  resetVariables();
  fill(card, { title, error: "" });
  showWaiting(message, Boolean(stop));
  if (stop) {
    stopButton.onclick = action(card, stop);
    card.scrollIntoView({ block: card.offsetTop > $("#problem").offsetTop ? "start" : "nearest" });
  }
  return owner.signal;
}

export const clearResult = () => void beginResult("", IDLE);

export function showWaiting(message, running) {
  fill(card, { verdict: "", waiting: message });
  waiting.hidden = false;
  $("#answer").hidden = downloadButton.hidden = true;
  stopButton.hidden = spinner.hidden = !running;
}

/** Show the reply of a solve or of a comparison. The problem gives the variables their names and costs. */
export function showResult(reply, problem, running = false) {
  const { ltmn = reply, cbc } = reply;
  waiting.hidden = true;
  $("#answer").hidden = downloadButton.hidden = false;
  stopButton.hidden = !running;
  $("#cbc").hidden = !cbc;
  const verdict = running ? "Running. This is the best so far." : cbc ? verdictOn(reply) : verdictOf(ltmn);
  fill(card, { verdict, notes: notesOn(ltmn) });
  showSolver($("#ours"), ltmn);
  if (cbc) showSolver($("#cbc"), cbc);
  const gap = ltmn.gap === null ? "" : `Gap ${percent(ltmn.gap)}, ${ltmn.sense}imising`;
  fill($("#bound"), { value: number(ltmn.bound), detail: gap });
  showVariables(ltmn, problem);
  reporting(card, () => drawChart(ltmn, cbc));
  downloadButton.onclick = () => download({ ...reply, names: problem.names });
}

function showSolver(tile, { status, objective, seconds, trace }) {
  const detail = trace.length ? `Found at ${duration(trace.at(-1).seconds)}, ran` : "Ran";
  fill(tile, { status, value: number(objective), detail: `${detail} ${duration(seconds)}` });
}

function download(reply) {
  const href = URL.createObjectURL(new Blob([JSON.stringify(reply)], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: "result.json" }).click();
  URL.revokeObjectURL(href);
}
