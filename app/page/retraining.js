// Retraining, the comparison behind each checkpoint, and rolling back or forward.

import { get, post } from "./api.js";
import { $, action, fill, listing } from "./dom.js";
import { count, moment, percent, rough } from "./format.js";
import { namespace } from "./identity.js";
import { keepFresh, refreshAll } from "./polling.js";

const card = $("#retraining");
const model = $("select", card);

export const retrainProgress = ({ progress }) => `${progress.stage ?? "starting"} ${percent(progress.stage_done ?? 0)}`;

/** Say how the newest retrain is doing. One that is done speaks through its checkpoint. */
export function showRetrain(job) {
  const texts = job && {
    queued: "A retrain is queued.",
    running: `Retraining: ${retrainProgress(job)}`,
    failed: `The last retrain failed: ${job.error}`,
  };
  fill(card, { progress: texts?.[job.state] ?? "" });
}

function comparisonOf({ created_at, report: { promoted, trained_on, held_out } }) {
  const { problems, candidate, active, cbc, gains } = held_out;
  const basis = `Retrained on ${count(trained_on, "problem")}, judged on ${problems} others`;
  return {
    detail: `${basis}, and ${promoted ? "promoted" : "not promoted"}. ${moment(created_at)}.`,
    candidateSample: percent(candidate.sample),
    candidateSearch: percent(candidate.search),
    activeSample: percent(active.sample),
    activeSearch: percent(active.search),
    cbc: percent(cbc),
    gainSample: rough(gains.sample),
    gainSearch: rough(gains.search),
  };
}

async function activate({ id, namespace }) {
  await post(`checkpoints/${id}/activate`, { query: { namespace } });
  await refresh();
}

const list = listing(
  $("ul", card),
  (item, entry, index, newestFirst) => {
    fill(item, {
      title: entry.id,
      activate: index > newestFirst.findIndex(({ active }) => active) ? "Roll back" : "Activate",
      ...(entry.shipped ? { detail: "Shipped with ltmn." } : comparisonOf(entry)),
    });
    $(".badge", item).hidden = !entry.active;
    $("table", item).hidden = entry.shipped;
    Object.assign($("button", item), { hidden: entry.active, onclick: action(card, () => activate(entry)) });
  },
  (entry) => entry.id,
);

const refresh = keepFresh(
  async () => get("checkpoints", { query: { namespace: namespace() } }),
  (listed) => list(listed?.checkpoints.filter((entry) => entry.model === model.value) ?? []),
);
model.onchange = refresh;

$("form", card).onsubmit = action(card, async () => {
  const asked = { namespace: namespace(), model: model.value, time_limit: $("input", card).valueAsNumber };
  await post("retrain", { body: JSON.stringify(asked) });
  await refreshAll();
});
