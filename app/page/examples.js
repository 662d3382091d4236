// Example problems, made here from a seed.

/** A function that draws integers from `low` to `high`, by Park and Miller's generator. */
function drawing(seed) {
  let state = 1_000_003 * (seed + 1);
  return (low, high) => low + ((state = (48_271 * state) % 2_147_483_647) % (high - low + 1));
}

const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const sum = (values) => values.reduce((total, value) => total + value, 0);
const numbered = (stem, length) => times(length, (index) => `${stem}_${index + 1}`);

/** A sparse matrix of ones, from the rows that each column is in. */
function incidence(columns) {
  const rows = columns.flat();
  return { rows, cols: columns.flatMap((column, j) => column.map(() => j)), values: rows.map(() => 1) };
}

const projects = () => ({
  names: ["app", "depot", "fleet", "lab", "shop", "solar"],
  c: [90, 140, 75, 160, 60, 110],
  A: [
    [30, 70, 45, 80, 20, 55],
    [6, 3, 1, 8, 4, 2],
  ],
  b: [180, 14],
  sense: "max",
});

const rota = () => ({
  names: ["early", "late", "night"],
  c: [3, 3, 5],
  A: [
    [1, 1, 1],
    [1, 0, 1],
    [0, 1, 1],
    [1, 1, 0],
    [1, 1, 1],
  ],
  senses: [">=", "<=", "<=", "<=", "<="],
  b: [2, 1, 1, 1, 3],
  sense: "min",
  explain: true,
});

function knapsack(items, limits) {
  const draw = drawing(0);
  const A = times(limits, () => times(items, () => draw(1, 1000)));
  const c = times(items, (j) => Math.floor(sum(A.map((row) => row[j])) / limits) + draw(0, 500));
  return { names: numbered("item", items), c, b: A.map((row) => Math.floor(sum(row) / 4)), A };
}

/** Each `market` has its own bundles, and their prices move by a few percent with the `day`. */
export function auction(bids, items, market = 0, day = 0) {
  const [draw, drift] = [drawing(market), drawing(day)];
  const worth = times(items, () => draw(1, 100));
  const bundles = times(bids, () => [...new Set(times(draw(2, 8), () => draw(0, items - 1)))]);
  const price = (bundle) => sum(bundle.map((item) => worth[item])) * draw(70, 130) * drift(97, 103);
  const c = bundles.map((bundle) => Math.ceil(price(bundle) / 10_000));
  return { names: numbered("bid", bids), c, b: worth.map(() => 1), A: incidence(bundles) };
}

function cover(sites, towns) {
  const draw = drawing(0);
  const served = times(sites, (j) => [...new Set([j % towns, draw(0, towns - 1), draw(0, towns - 1)])]);
  const [b, senses] = [times(towns, () => 1), times(towns, () => ">=")];
  return {
    names: numbered("site", sites),
    c: times(sites, () => draw(1, 100)),
    b,
    senses,
    sense: "min",
    A: incidence(served),
  };
}

export const EXAMPLES = {
  "Six projects": projects,
  "Impossible rota": rota,
  Knapsack: () => knapsack(250, 30),
  Auction: () => auction(1000, 250),
  "Large cover": () => cover(100_000, 5000),
};
