// What a reply comes to, in words.

import { count, duration, number } from "./format.js";

const LISTED_ROWS = 30;

export function verdictOf({ status, conflict }) {
  if (status === "optimal") return "Proved optimal: no assignment is better.";
  if (status === "unknown") return "No assignment was found, and none was ruled out. Try a longer time limit.";
  if (status === "feasible") return "Feasible and checked, but not proved optimal.";
  if (!conflict) return 'Proved infeasible. Add "explain": true to see which rows conflict.';
  const more = conflict.length > LISTED_ROWS ? ` and ${number(conflict.length - LISTED_ROWS)} more` : "";
  return `Proved infeasible. These rows, counted from 0, cannot all hold: ${conflict.slice(0, LISTED_ROWS).join(", ")}${more}.`;
}

export function verdictOn({ ltmn, cbc, winner }) {
  const name = winner === "cbc" ? "CBC" : "ltmn";
  if (ltmn.x === null || cbc.x === null) {
    if (winner === "tie")
      return `A tie: ${ltmn.status === "infeasible" ? "both say that it is infeasible" : "neither found an answer"}.`;
    return `${name} wins: it alone ${(ltmn.x ?? cbc.x) ? "has an answer that passes the check" : "says that it is infeasible"}.`;
  }
  const lead = `${name} wins by ${number(Math.abs(ltmn.objective - cbc.objective))}.`;
  if (winner === "cbc") return lead;
  const sign = ltmn.sense === "max" ? 1 : -1;
  const matched = ltmn.trace.find((step) => sign * step.objective >= sign * cbc.objective) ?? ltmn.trace.at(-1);
  const times = `after ${duration(matched.seconds)}, and CBC after ${duration(cbc.trace.at(-1).seconds)}`;
  return winner === "tie" ? `A tie. ltmn had this objective ${times}.` : `${lead} It reached CBC's best ${times}.`;
}

/** Where the answer came from, and what it takes to get it again. */
export function notesOn({ solutions: [best], memory, seed }) {
  const notes = [
    best && `Source: ${best.source}`,
    memory.slots_read > 0 && `${count(memory.slots_read, "remembered solve")} read`,
    memory.repeat && "seen before",
    `seed ${seed}`,
  ];
  return notes.filter(Boolean).join(" · ");
}
