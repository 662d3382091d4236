// The variables that a solution sets to 1. Only one page of them is in the document, however many there are.

import { $, fill, listing } from "./dom.js";
import { number, percent } from "./format.js";

const PAGE = 30;
const box = $("#variables");
const [search, solutions] = [$("input", box), $("select", box)];

let reply;
let problem;
let page = 0;

const nameOf = (j) => problem.names?.[j] ?? `x[${j}]`;

const list = listing($("ul", box), (item, j) => {
  const cost = problem.costs && number(problem.costs[j]);
  const chance = reply.probabilities && `p ${percent(reply.probabilities[j])}`;
  fill(item, { name: nameOf(j), detail: [cost, chance].filter(Boolean).join(" · ") });
  item.title = nameOf(j);
});

export function resetVariables() {
  search.value = "";
  solutions.replaceChildren();
  page = 0;
}

export function showVariables(newReply, newProblem) {
  [reply, problem] = [newReply, newProblem];
  box.hidden = reply.x === null;
  if (box.hidden) return;
  const selected = Math.min(Math.max(solutions.selectedIndex, 0), reply.solutions.length - 1);
  const options = reply.solutions.map(({ objective }, k) => new Option(`Solution ${k + 1}: ${number(objective)}`));
  solutions.replaceChildren(...options);
  solutions.selectedIndex = selected;
  solutions.hidden = options.length < 2;
  showPage(page);
}

function showPage(wanted) {
  const { x } = reply.solutions[solutions.selectedIndex];
  const chosen = [...x.keys()].filter((j) => x[j]);
  const sought = search.value.trim().toLowerCase();
  const found = sought ? chosen.filter((j) => nameOf(j).toLowerCase().includes(sought)) : chosen;
  page = Math.max(Math.min(wanted, Math.ceil(found.length / PAGE) - 1), 0);
  const [first, end] = [page * PAGE, Math.min((page + 1) * PAGE, found.length)];
  list(found.slice(first, end));
  $(".pager", box).hidden = found.length <= PAGE;
  fill(box, {
    count: `${number(chosen.length)} of ${number(x.length)}${sought ? `, ${number(found.length)} found` : ""}`,
    range: `${number(first + 1)} to ${number(end)} of ${number(found.length)}`,
  });
}

search.oninput = solutions.onchange = () => showPage(0);
for (const button of box.querySelectorAll(".pager button"))
  button.onclick = () => showPage(page + Number(button.value));
