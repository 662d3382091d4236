// Choosing the problem: typed, pasted, opened, dropped, or an example.

import { $, fill } from "./dom.js";
import { EXAMPLES } from "./examples.js";
import { bytes, count } from "./format.js";
import { lockOptions } from "./options.js";
import { problemIn, problemOf } from "./problem.js";

const EDITABLE_BYTES = 100_000; // a text area takes seconds to lay out megabytes
const card = $("#problem");
const [area, examples, files] = [$("#json"), $("#example"), $("#file")];

let current; // a promise of the problem that was chosen last
let shown;

export const currentProblem = () => current;

/** Show a problem once it is read, unless another was chosen since. One that cannot be read changes nothing. */
async function choose(reading, typed = false) {
  current = reading;
  fill(card, { error: "", size: "Reading…" });
  const problem = await reading.catch((error) => {
    if (reading === current) fill(card, { error: error.message });
    return shown;
  });
  const editable = typed || problem.json.size <= EDITABLE_BYTES;
  const text = editable && !typed ? laidOut(await problem.json.text()) : "";
  if (reading !== current) return;
  current = shown = problem;
  if (!typed) area.value = text;
  [area.hidden, $("#held").hidden] = [!editable, editable];
  examples.value = problem.title in EXAMPLES ? problem.title : "";
  lockOptions(problem.options);
  const size = problem.costs ? `${count(problem.costs.length, "variable")}, ${count(problem.rows, "row")}` : "";
  fill(card, { title: problem.title, bytes: bytes(problem.json.size), size });
}

/** JSON of one line, with a line for each field and for each row of a matrix. Strings are left as they are. */
function laidOut(text) {
  if (text.includes("\n")) return text;
  const spaced = {
    ":": ": ",
    ",": ", ",
    "[[": "[\n    [",
    "],[": "],\n    [",
    "]]": "]\n  ]",
    "{": "{\n  ",
    "}": "\n}",
  };
  const parts = /,(?="\w+":)()|"(?:[^"\\]|\\.)*"|\[\[|\],\[|\]\]|^\{|\}$|[:,](?! )/g;
  return text.replace(parts, (part, field) => (field === "" ? ",\n  " : (spaced[part] ?? part)));
}

const chooseExample = (title) => choose(problemOf(title, JSON.stringify(EXAMPLES[title]())));
const hasFiles = (event) => event.dataTransfer.types.includes("Files");

examples.append(...Object.keys(EXAMPLES).map((title) => new Option(title)));
examples.onchange = () => chooseExample(examples.value);

area.oninput = () => choose(problemOf("", area.value), true);
area.onpaste = (event) => {
  const text = event.clipboardData.getData("text");
  if (text.length <= EDITABLE_BYTES) return;
  event.preventDefault();
  choose(problemOf("Pasted problem", text));
};
$("#clear").onclick = () => choose(problemOf("", "")).then(() => area.focus());

$("#open-file").onclick = () => files.click();
files.onchange = () => {
  if (files.files.length) choose(problemIn(files.files[0]));
  files.value = ""; // so that the same file can be opened again
};

document.ondragover = (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  document.body.classList.add("dropping");
};
document.ondragleave = () => document.body.classList.remove("dropping");
document.ondrop = (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  document.body.classList.remove("dropping");
  choose(problemIn(event.dataTransfer.files[0]));
};

chooseExample(Object.keys(EXAMPLES)[0]);
