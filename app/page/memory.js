// The namespace's memory: its slots, its pointer and the controller's actions.

import { get, post, request } from "./api.js";
import { $, action, fill, listing } from "./dom.js";
import { auction } from "./examples.js";
import { count, number, shortId } from "./format.js";
import { namespace } from "./identity.js";
import { keepFresh, refreshAll } from "./polling.js";

const SLOTS = 64;
const ACTIONS = {
  STORE: "Replace the slot that was used last",
  "STORE-INC": "Replace the stalest slot",
  "STORE-DEC": "Replace the slot that was used last but one",
  "NO-OP": "Store nothing",
  DELETE: "Empty the slot that was used last",
};
const EMPTY = { slots: [], pointer: 0, steps: 0, actions: {} };
const SAMPLES = { requests: 20, markets: 6, seconds: 5 }; // as many as a retrain needs; each is proved at once

const card = $("#memory");
const model = $("select", card);

const showCells = listing($("#slots"), (cell, { slot, pointed }, index) => {
  fill(cell, { hits: slot?.hits > 99 ? "99+" : slot?.hits || "" });
  cell.classList.toggle("filled", Boolean(slot));
  cell.classList.toggle("hit", slot?.hits > 0);
  cell.classList.toggle("pointer", pointed);
  cell.title = `Slot ${index}: ${slot ? `${count(slot.variables, "variable")}, ${count(slot.hits, "hit")}` : "empty"}`;
});

const showActions = listing($("#actions"), (item, { name, taken, steps }) => {
  fill(item, { name, count: number(taken) });
  Object.assign($("progress", item), { value: taken / (steps || 1), ariaLabel: name });
  item.title = ACTIONS[name];
});

const showTable = listing($("tbody", card), (row, { slot, problem, variables, hits, written, used }) =>
  fill(row, { slot, problem: shortId(problem), variables: number(variables), hits, written, used }),
);

function show(bank) {
  const { slots, pointer, steps, actions } = bank ?? EMPTY;
  const slotAt = (index) => slots.find(({ slot }) => slot === index);
  showCells(Array.from({ length: SLOTS }, (_, index) => ({ slot: slotAt(index), pointed: index === pointer })));
  showActions(Object.keys(ACTIONS).map((name) => ({ name, taken: actions[name] ?? 0, steps })));
  showTable(slots);
  fill(card, {
    summary: `${slots.length} of ${SLOTS} slots, ${count(steps, "step")}`,
    pointer: `Pointer at ${pointer}`,
  });
  $("#erase").disabled = !bank;
}

const refresh = keepFresh(async () => get(`memory/${namespace()}`, { query: { model: model.value } }), show);
model.onchange = refresh;
show(null);

$("#send-samples").onclick = action(card, async () => {
  const options = { namespace: namespace(), model: model.value, time_limit: SAMPLES.seconds };
  const firstDay = Math.floor(1e6 * Math.random());
  for (let k = 0; k < SAMPLES.requests; k++) {
    const problem = auction(60, 20, k % SAMPLES.markets, firstDay + k);
    await post("solve", { body: JSON.stringify({ ...problem, ...options }) });
    await refresh();
  }
});

$("#erase").onclick = action(card, async () => {
  const name = namespace();
  if (!confirm(`Erase the memory, problems, jobs and retrained checkpoints of “${name}”, for good?`)) return;
  await request("DELETE", `memory/${name}`);
  await refreshAll();
});
