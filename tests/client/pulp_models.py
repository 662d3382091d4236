"""Pure 0-1 models, written as users of PuLP write them. Each function fills a problem from a random generator."""

from itertools import combinations, product

from pulp import LpMaximize, lpDot, lpSum

PUZZLE = "530070000600195000098000060800060003400803001700020006060000280000419005000080079"


def binaries(prob, name, keys):
    return {key: prob.add_variable(f"{name}_{key}", cat="Binary") for key in keys}


def numbers(rng, *shape):
    return rng.integers(1, 40, shape).tolist()


def sudoku(prob, rng):
    """It has no objective."""
    nine = range(9)
    x = binaries(prob, "cell", product(nine, nine, nine))
    for a, b in product(nine, nine):
        prob += lpSum(x[a, b, k] for k in nine) == 1
        prob += lpSum(x[a, k, b] for k in nine) == 1
        prob += lpSum(x[k, a, b] for k in nine) == 1
        prob += lpSum(x[a // 3 * 3 + k // 3, a % 3 * 3 + k % 3, b] for k in nine) == 1
        if digit := int(PUZZLE[9 * a + b]):
            prob += x[a, b, digit - 1] == 1


def set_partitioning(prob, rng):
    """Seat guests at tables. The variables are integers in [0, 1]."""
    tables = [table for size in (1, 2, 3) for table in combinations(range(10), size)]
    x = {table: prob.add_variable(f"table_{table}", 0, 1, "Integer") for table in tables}
    prob += lpDot(numbers(rng, len(tables)), list(x.values()))
    prob += lpSum(x.values()) <= 4
    for guest in range(10):
        prob += lpSum(x[table] for table in tables if guest in table) == 1, f"seat {guest}"


def knapsack(prob, rng):
    x = list(binaries(prob, "take", range(25)).values())
    prob.sense = LpMaximize
    prob += lpDot((rng.random(25) * 100).tolist(), x) + 12.5
    for weights in numbers(rng, 3, 25):
        prob += lpDot([weight / 10 for weight in weights], x) <= 18.3


def set_cover(prob, rng):
    x = binaries(prob, "set", range(60))
    prob += lpDot(numbers(rng, 60), list(x.values()))
    for _ in range(40):
        prob += lpSum(x[j] for j in rng.choice(60, 5, replace=False)) >= 1


def assignment(prob, rng):
    x, loads = binaries(prob, "does", product(range(3), range(12))), numbers(rng, 3, 12)
    prob += lpDot(numbers(rng, 36), list(x.values()))
    for job in range(12):
        prob += lpSum(x[agent, job] for agent in range(3)) == 1
    for agent in range(3):
        prob += lpSum(loads[agent][job] * x[agent, job] for job in range(12)) <= 75


def facility_location(prob, rng):
    opened, x = binaries(prob, "open", range(5)), binaries(prob, "serves", product(range(5), range(12)))
    prob += 30 * lpSum(opened.values()) + lpDot(numbers(rng, 60), list(x.values()))
    for customer in range(12):
        prob += lpSum(x[site, customer] for site in opened) == 1
    for site in opened:
        prob += lpSum(x[site, customer] for customer in range(12)) <= 5 * opened[site]


def colouring(prob, rng):
    used, x = binaries(prob, "used", range(5)), binaries(prob, "has", product(range(9), range(5)))
    prob += lpSum(used.values())
    for node in range(9):
        prob += lpSum(x[node, colour] for colour in used) == 1
    for u, v in combinations(range(9), 2):
        for colour in used if rng.random() < 0.35 else ():
            prob += x[u, colour] + x[v, colour] <= used[colour]


def bin_packing(prob, rng):
    used, x = binaries(prob, "bin", range(5)), binaries(prob, "in", product(range(9), range(5)))
    sizes = numbers(rng, 9)
    prob += lpSum((10 + b) * used[b] for b in used)
    for item in range(9):
        prob += lpSum(x[item, b] for b in used) == 1
    for b in used:
        prob += lpSum(size * x[item, b] for item, size in enumerate(sizes)) <= 70 * used[b]


def queens(prob, rng):
    x = binaries(prob, "queen", product(range(7), range(7)))
    prob.sense = LpMaximize
    prob += lpDot(numbers(rng, 49), list(x.values()))
    for line, k in product([(1, 0), (0, 1), (1, 1), (1, -1)], range(-6, 13)):
        prob += lpSum(x[i, j] for i, j in x if line[0] * i + line[1] * j == k) <= 1  # some of these sums are empty


def shortest_path(prob, rng):
    x = binaries(prob, "arc", [(u, v) for u, v in combinations(range(15), 2) if v - u < 4])
    prob += lpDot(numbers(rng, len(x)), list(x.values()))
    for node in range(15):
        leaving, entering = (lpSum(x[arc] for arc in x if arc[end] == node) for end in (0, 1))
        prob += leaving - entering == {0: 1, 14: -1}.get(node, 0)
    prob += lpSum(x.values()) >= 7


MODELS = [
    sudoku,
    set_partitioning,
    knapsack,
    set_cover,
    assignment,
    facility_location,
    colouring,
    bin_packing,
    queens,
    shortest_path,
]
