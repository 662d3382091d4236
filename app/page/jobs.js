// The namespace's jobs: listing, following and cancelling them.

import { events, get, post } from "./api.js";
import { $, action, fill, listing } from "./dom.js";
import { duration, moment, number, percent, shortId } from "./format.js";
import { namespace } from "./identity.js";
import { keepFresh } from "./polling.js";
import { beginResult, showResult, showWaiting } from "./result.js";
import { retrainProgress, showRetrain } from "./retraining.js";

const [PAGE, MOST_LISTED] = [20, 1000];
const PAUSE = 500; // in ms, before a stream of events that broke is opened again
const card = $("#jobs");
const problems = new Map(); // by job, for those sent from here: only a file's result has names

let limit = PAGE;

const titleOf = ({ kind, id }) => `${kind === "solve" ? "Solve" : "Retrain"} ${shortId(id)}`;

function detailOf(job) {
  const { seconds, objective, gap } = job.progress;
  const details = [
    job.started_at ? `${duration(seconds)} of ${duration(job.time_limit)}` : `Limit ${duration(job.time_limit)}`,
    job.kind === "retrain" && job.state === "running" && retrainProgress(job),
    objective !== null && `best ${number(objective)}`,
    gap !== null && `gap ${percent(gap)}`,
    job.error,
  ];
  return details.filter(Boolean).join(" · ");
}

const list = listing(
  $("ul", card),
  (item, job) => {
    const [title, show] = [titleOf(job), job.ended_at ? "Show" : "Follow"];
    fill(item, { title, show, state: job.state, detail: detailOf(job), created: moment(job.created_at) });
    const ended = Boolean(job.ended_at);
    Object.assign($("progress", item), { hidden: ended, value: job.progress.seconds / job.time_limit });
    Object.assign($("[value=show]", item), { hidden: job.kind !== "solve", onclick: () => follow(job) });
    Object.assign($("[value=cancel]", item), { hidden: ended, onclick: action(card, () => cancel(job)) });
  },
  (job) => job.id,
);

const refresh = keepFresh(
  async () => get("jobs", { query: { namespace: namespace(), limit } }),
  (page) => {
    const jobs = page?.jobs ?? [];
    list(jobs);
    showRetrain(jobs.find(({ kind }) => kind === "retrain"));
    $("#older").hidden = !page?.next || limit >= MOST_LISTED;
  },
);

async function cancel({ id }) {
  await post(`jobs/${id}/cancel`);
  await refresh();
}

export function followNew(job, { costs, names }) {
  problems.set(job.id, { costs, names });
  follow(job);
}

/** Show a job's best so far until it ends. Only the last of its events has a result, so others are fetched. */
async function follow(job) {
  const signal = beginResult(titleOf(job), "Waiting for the job…", () => cancel(job));
  while (!signal.aborted) {
    try {
      for await (const event of events(`jobs/${job.id}/events`, { signal })) {
        const whole = event.ended_at || !event.progress.stage;
        const { state, result, error, ended_at } = whole ? event : await get(`jobs/${job.id}`, { signal });
        if (result) showResult(result, problems.get(job.id) ?? { names: result.names }, !ended_at);
        else showWaiting(error ?? `The job is ${state}, with no answer${ended_at ? "" : " yet"}.`, !ended_at);
        if (ended_at) return refresh();
      }
    } catch (error) {
      if ([401, 404].includes(error.status)) return showWaiting(error.message, false); // a job outlives any other
    }
    await new Promise((resolve) => setTimeout(resolve, PAUSE));
  }
}

$("#older").onclick = () => {
  limit += PAGE;
  refresh();
};
