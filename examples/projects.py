"""Choose projects within three yearly budgets, in PuLP. Only the solver differs from a model for CBC."""

import pulp

from ltmn_client.pulp import LTMN

BUDGETS = [600, 500, 350]
PROJECTS = {  # the value, and the cost in each year
    "warehouse": (520, [300, 150, 50]),
    "robots": (430, [50, 200, 120]),
    "web_shop": (300, [120, 60, 40]),
    "mobile_app": (180, [20, 90, 40]),
    "own_fleet": (350, [200, 100, 100]),
    "courier_deal": (210, [70, 70, 70]),
    "solar_roof": (160, [140, 10, 10]),
    "training": (90, [30, 30, 30]),
}

prob = pulp.LpProblem("projects", pulp.LpMaximize)
fund = {name: prob.add_variable(name, cat="Binary") for name in PROJECTS}
prob += pulp.lpSum(value * fund[name] for name, (value, _) in PROJECTS.items())
for year, budget in enumerate(BUDGETS):
    prob += pulp.lpSum(costs[year] * fund[name] for name, (_, costs) in PROJECTS.items()) <= budget
prob += fund["robots"] <= fund["warehouse"]
prob += fund["mobile_app"] <= fund["web_shop"]
prob += fund["own_fleet"] + fund["courier_deal"] <= 1

prob.solve(LTMN(msg=False))

print(f"Fund {', '.join(name for name in PROJECTS if fund[name].value())}: worth {pulp.value(prob.objective):.0f}")
