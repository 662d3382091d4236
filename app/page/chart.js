// The objective and the bound over time. Plotly reads labels as markup, so it is given none of a user's text.

import { $ } from "./dom.js";
import { duration, number } from "./format.js";

const chart = $("#chart");
const wholeRange = $("#whole-range");
const CONFIG = { displayModeBar: false, responsive: true };

let lines = [];

const style = (name) => getComputedStyle(chart).getPropertyValue(name);

export async function drawChart(ltmn, cbc) {
  const bounds = ltmn.bounds.map(({ seconds, bound }) => ({ seconds, objective: bound }));
  const end = Math.max(ltmn.seconds, cbc?.seconds ?? 0);
  lines = [
    { name: "Bound", color: "--muted", dash: "dot", steps: bounds, end },
    { name: "CBC", color: "--rival", steps: cbc?.trace ?? [], end },
    { name: "ltmn", color: "--accent", steps: ltmn.trace, end },
  ].filter(({ steps }) => steps.length);
  $("#history").hidden = !lines.length;
  await redraw();
}

async function redraw() {
  await import("../plotly/plotly.min.js"); // megabytes, so not before the first chart
  if (!lines.length || !chart.offsetWidth) return;
  const axis = { gridcolor: style("--line"), zeroline: false, fixedrange: true, automargin: true };
  const layout = {
    xaxis: { ...axis, ...timeAxis() },
    yaxis: { ...axis, range: objectiveRange(), tickformat: ",.12~r", nticks: 6, ticklabelstandoff: 6 },
    font: { family: style("font-family"), color: style("--muted"), size: 11 },
    margin: { t: 8, r: 16, b: 24, l: 8 },
    paper_bgcolor: style("--card"),
    plot_bgcolor: style("--card"),
    showlegend: false,
    dragmode: false,
  };
  await Plotly.react(chart, lines.map(staircase), layout, CONFIG);
}

/** A value holds until the next one, and the last until the end. */
function staircase({ name, color, dash, steps, end }) {
  const points = [...steps, { ...steps.at(-1), seconds: end, source: null }];
  const label = ({ objective, seconds, source }) =>
    `${name}: ${number(objective)} at ${duration(seconds)}${source ? ` (${source})` : ""}`;
  return {
    name,
    x: points.map(({ seconds }) => seconds),
    y: points.map(({ objective }) => objective),
    text: points.map(label),
    hoverinfo: "text",
    mode: dash ? "lines" : "lines+markers",
    line: { shape: "hv", color: style(color), dash, width: 2 },
    marker: { size: [...steps.map(() => 6), 0], opacity: 1, line: { width: 0 } },
  };
}

/** Logarithmic, as answers come after microseconds and after hours. */
function timeAxis() {
  const last = Math.log10(lines[0].end);
  const first = Math.min(...lines.map(({ steps }) => Math.log10(steps[0].seconds) - 0.05), last - 0.7);
  const decades = Array.from({ length: Math.ceil(last - first) + 1 }, (_, k) => 10 ** (Math.floor(first) + k));
  const tickvals = decades.flatMap((tick) => (last - first > 2 ? [tick] : [tick, 2 * tick, 5 * tick]));
  return { type: "log", range: [first, last + 0.02], tickvals, ticktext: tickvals.map(duration), tickangle: 0 };
}

/** Early answers can be so poor that they flatten the rest, so only values near the final ones count, unless asked. */
function objectiveRange() {
  const finals = lines.map(({ steps }) => steps.at(-1).objective);
  const [low, high] = [Math.min(...finals), Math.max(...finals)];
  const reach = wholeRange.checked ? Infinity : Math.max(2 * (high - low), 0.02 * Math.abs(high));
  const values = lines.flatMap(({ steps }) => steps.map(({ objective }) => objective));
  const near = values.filter((value) => low - reach <= value && value <= high + reach);
  const [least, most] = [Math.min(...near), Math.max(...near)];
  const margin = 0.08 * (most - least) || 0.05 * Math.abs(most) || 1;
  return [least - margin, most + margin];
}

wholeRange.onchange = redraw;
matchMedia("(prefers-color-scheme: dark)").onchange = () => lines.length && redraw();
