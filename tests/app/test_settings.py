import httpx

ONE = {"c": [1, 1], "A": [[1, 1]], "b": [1]}
LIMITS = {"variables": 6, "rows": 5, "nonzeros": 7, "samples": 4, "returned_values": 8, "batch_requests": 2}
PAST = [
    ("/solve", {"c": [1] * 7, "A": [], "b": []}, "6 variables"),
    ("/solve", {"c": [1], "A": [[1]] * 6, "b": [1] * 6}, "5 rows"),
    ("/solve", {"c": [1] * 4, "A": [[1] * 4] * 2, "b": [1, 1]}, "7 non-zeros"),
    ("/solve", ONE | {"samples": 5}, "limit of 4"),
    ("/solve", {"c": [1] * 3, "A": [], "b": [], "samples": 3}, "8 values"),
    ("/solve/batch", {"requests": [ONE] * 3}, "2"),
]


def test_the_limits_are_those_of_the_environment(start_server, client):
    server = start_server(**{f"max_{name}": most for name, most in LIMITS.items()})
    with httpx.Client(base_url=server.wait()) as strict:
        assert strict.post("/solve", json=ONE).status_code == 200
        for route, body, cause in PAST:
            assert client.post(route, json=body).status_code == 200
            refusal = strict.post(route, json=body)
            assert (refusal.status_code, cause in refusal.json()["detail"]) == (422, True)
