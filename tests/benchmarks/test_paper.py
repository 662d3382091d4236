import numpy as np
import torch

from benchmarks.paper import baseline
from benchmarks.paper.memory import twin
from benchmarks.paper.protocol import labelled, sampled, sampled_from_baseline, solved
from model import families
from model.training.course import Example
from solver.problem import Problem
from tests.oracles import feasible_points, holds, optimum_by_brute_force


def test_a_problem_with_no_feasible_draw_scores_0_and_beats_nobody():
    problems = [Problem.build([-3, -4], [[-1, -1]], upper=bound, sense="max") for bound in (-1, -2)]
    examples = [solved(problem) for problem in problems]
    outcomes = sampled(examples, [np.array([-50.0, 50.0])] * 2, 0.6)
    assert labelled(examples).values.tolist() == [-3, -7]
    assert (outcomes.values.tolist(), outcomes.missing, outcomes.better_than(labelled(examples))) == ([-4, 0], 1, 0)


def test_a_twin_has_another_matrix_and_the_same_feasible_points():
    rng = np.random.default_rng(0)
    problem = families.paper(rng, 6, 3)
    other = twin(problem, rng)
    assert sorted(other.A.data) != sorted(problem.A.data)
    assert np.array_equal(feasible_points(other), feasible_points(problem))
    assert other.objective(solved(other).label) == optimum_by_brute_force(other)


def test_the_baseline_has_the_papers_size_and_draws_what_it_would_be_scored_on():
    network, rng = baseline.trained(), np.random.default_rng(0)
    assert round(len(torch.nn.utils.parameters_to_vector(network.parameters())), -5) == 1_300_000
    examples = [solved(families.paper(rng, 6)) for _ in range(20)]
    greedy = network.draw(network.encode([example.problem for example in examples]), 6, 0, rng)
    shown = [Example(example.problem, x) for example, x in zip(examples, greedy, strict=True)]
    assert np.array_equal(network(shown).T > 0, greedy)
    expected = [e.problem.objective(e.label) if holds(e.problem, e.label) else np.nan for e in shown]
    assert np.array_equal(sampled_from_baseline(network, examples, 0).reached, expected, equal_nan=True)
