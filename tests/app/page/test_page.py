"""The page, used as a person uses it."""

import gzip
import json

from playwright.sync_api import expect

from model.bank import SLOTS
from model.checkpoint import shipped
from tests.serving import TINY, easy, eventually, hard, solve

PLAN = "Maximize\n 5 oak + 4 elm + 3 ash\nSubject To\n 2 oak + 3 elm + ash <= 3\nBinary\n oak elm ash\nEnd\n"
MARKUP = ["<script>alert(1)</script>", "<script>", '<img src=x onerror="alert(1)">']


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def enter(page, problem):
    page.get_by_label("Problem as JSON").fill(problem if isinstance(problem, str) else json.dumps(problem))


def upload(page, name, content):
    with page.expect_file_chooser() as chooser:
        press(page, "Open a file")
    chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})


def chosen(page):
    return page.locator("#variables li span")


def downloaded(page):
    with page.expect_download() as download:
        press(page, "Download")
    return json.loads(download.value.path().read_text())


def plotted(page):
    """The values of each line of the chart, less the last, which only carries the line on to the end."""
    expect(page.locator("#chart .trace").first).to_be_attached()
    return page.evaluate("Object.fromEntries(chart.data.map(({name, y}) => [name, y.slice(0, -1)]))")


def test_a_problem_is_solved_by_keyboard_and_its_names_stay_text(page):
    page.get_by_label("Problem as JSON").focus()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(json.dumps({"c": [5, 4, 3], "A": [[1, 1, 1]], "b": [3], "names": MARKUP}))
    page.keyboard.press("Control+Enter")
    expect(chosen(page)).to_have_text(MARKUP)
    expect(page.locator("#ours strong")).to_have_text("12")
    expect(page.get_by_role("status")).to_contain_text("Proved optimal")
    assert plotted(page) == {"Bound": [12], "ltmn": [12]}
    assert page.locator("main script, main img").count() == 0
    for _ in range(7):  # past the options, the time limit, three buttons and Download, to the chart's checkbox
        page.keyboard.press("Tab")
    expect(page.get_by_label("Whole range")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.type("IMG")
    expect(chosen(page)).to_have_text(MARKUP[2:])

    enter(page, TINY | {"names": ["<b>"] * 3})
    press(page, "Solve")
    expect(page.locator("#problem .error")).to_contain_text("<b>")


def test_options_come_from_the_form_unless_the_json_has_them(page, namespace):
    page.get_by_text("Options", exact=True).click()
    page.get_by_label("Samples").fill("3")
    page.get_by_label("Seed").fill("1")
    enter(page, TINY | {"seed": 7, "namespace": f"{namespace}-own"})
    expect(page.get_by_label("Seed")).to_be_disabled()
    press(page, "Solve")
    page.get_by_label("Solution", exact=True).select_option(label="Solution 3: 4")
    expect(chosen(page)).to_have_text(["x[1]"])
    assert downloaded(page)["seed"] == 7
    expect(page.get_by_label("Namespace")).to_have_value(f"{namespace}-own")
    page.get_by_label("Example").select_option("Impossible rota")
    expect(page.get_by_label("Seed")).to_have_value("1")
    press(page, "Solve")
    expect(page.get_by_role("status")).to_contain_text("cannot all hold: 0, 1, 2, 3.")


def test_a_comparison_draws_both_solvers_and_fits_a_dark_phone(visit, server):
    page = visit(server.wait(), viewport={"width": 360, "height": 740}, color_scheme="dark")
    page.get_by_label("Example").select_option("Knapsack")
    press(page, "Compare with CBC")
    lines, reply = plotted(page), downloaded(page)
    assert lines["ltmn"] == [step["objective"] for step in reply["ltmn"]["trace"]]
    assert lines["Bound"][-1] == reply["ltmn"]["bound"]
    assert lines["CBC"][-1] == reply["cbc"]["objective"]
    expect(page.locator("#cbc strong")).to_have_text(f"{reply['cbc']['objective']:,.0f}")
    verdict = {"ltmn": "ltmn wins", "cbc": "CBC wins", "tie": "A tie"}[reply["winner"]]
    expect(page.get_by_role("status")).to_contain_text(verdict)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    dark = page.evaluate("chart.layout.plot_bgcolor")
    page.emulate_media(color_scheme="light")
    expect(page.locator("#chart .main-svg").first).to_have_css("background-color", "rgb(255, 255, 255)")
    assert dark != page.evaluate("chart.layout.plot_bgcolor")


def test_a_file_is_opened_or_dropped(page):
    upload(page, "plan.lp.gz", gzip.compress(PLAN.encode()))
    press(page, "Solve")
    expect(chosen(page)).to_have_text(["oak", "ash"])

    upload(page, "mixed.lp", PLAN.replace("oak elm ash", "oak elm").encode())
    expect(page.locator("#problem .error")).to_contain_text("ash")
    assert json.loads(page.get_by_label("Problem as JSON").input_value())["names"] == ["oak", "elm", "ash"]

    saved = b"\xef\xbb\xbf\r\n" + json.dumps(TINY | {"time_limit": 9}).encode()
    upload(page, "PLAN.JSON.GZ", gzip.compress(saved))
    expect(page.get_by_label("Time limit")).to_have_value("9")
    press(page, "Solve")
    expect(chosen(page)).to_have_text(["x[0]", "x[2]"])

    carry = "text => { const d = new DataTransfer(); d.items.add(new File([text], 'wide.lp')); return d; }"
    page.dispatch_event("body", "drop", {"dataTransfer": page.evaluate_handle(carry, PLAN.replace("<= 3", "<= 5"))})
    press(page, "Solve")
    expect(chosen(page)).to_have_text(["oak", "elm"])


def test_bad_input_gets_the_servers_reason(page):
    error = page.locator("#problem .error")
    for text, reason in [
        ('{"c": [5, 4', "not valid JSON"),
        ('{"c": [5, "4"], "A": [], "b": []}', "c[1]"),
        ('{"c": [5], "c": [4], "A": [], "b": []}', "given twice"),
        ("{}", "c: is required"),
    ]:
        enter(page, text)
        press(page, "Solve")
        expect(error).to_contain_text(reason)
    enter(page, hard(time_limit=60))
    press(page, "Solve")
    press(page, "Stop")
    expect(page.locator("#result")).to_contain_text("Solve a problem to see")
    expect(error).to_be_hidden()


def test_a_large_problem_stays_out_of_the_document(page):
    n = 100_000
    large = {"c": [1] * n, "A": [], "b": [], "names": [f"v{j}" for j in range(n)], "time_limit": 30, "model": "none"}
    paste = """(area, text) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text", text);
        area.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    }"""
    page.get_by_label("Problem as JSON").evaluate(paste, json.dumps(large))
    expect(page.locator("#held")).to_be_visible()
    press(page, "Solve")
    expect(page.locator("#variables")).to_contain_text("100,000 of 100,000")
    press(page, "Next")
    expect(chosen(page).first).to_have_text("v30")
    page.get_by_label("Find a variable").fill("v99999")
    expect(chosen(page)).to_have_text(["v99999"])
    assert page.locator("body *").count() < 1_000
    assert page.locator("#json").input_value() == ""


def test_a_job_is_followed_and_cancelled(page, client, namespace):
    enter(page, hard(time_limit=600, memory="off", names=[f"item{j}" for j in range(250)]))
    press(page, "Run as a job")
    expect(chosen(page).first).to_contain_text("item")
    expect(page.get_by_role("status")).to_contain_text("best so far")
    press(page.locator("#jobs"), "Cancel")
    expect(page.locator("#jobs .badge")).to_have_text("cancelled")
    (job,) = client.get("/jobs", params={"namespace": namespace}).json()["jobs"]
    page.reload()
    press(page, "Show")
    expect(page.locator("#ours strong")).to_have_text(f"{job['progress']['objective']:,.0f}")


def test_a_files_job_from_another_client_is_shown_with_its_names(page, client, namespace):
    client.post("/jobs/file", files={"file": ("plan.lp", PLAN)}, params={"namespace": namespace})
    press(page, "Show")
    expect(chosen(page)).to_have_text(["oak", "ash"])


def test_a_job_is_followed_on_after_its_events_broke_off(page):
    ways = [lambda route: route.fulfill(body='data: {"id": "cut'), lambda route: route.abort()]
    page.route("**/events", lambda route: ways.pop()(route), times=2)
    press(page, "Run as a job")
    expect(page.locator("#ours .badge")).to_have_text("optimal")
    assert ways == []


def test_neither_a_double_click_nor_a_request_that_is_sent_again_makes_two_jobs(page, client, namespace):
    page.route("**/jobs", lambda route: (route.fetch(), route.continue_()))
    button = page.get_by_role("button", name="Run as a job")
    button.click()
    expect(page.locator("#ours .badge")).to_have_text("optimal")
    button.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.wait_for_timeout(500)  # for a job that should not come
    assert len(client.get("/jobs", params={"namespace": namespace}).json()["jobs"]) == 1


def test_the_memory_follows_other_clients_and_can_be_erased(page, client, namespace):
    expect(page.locator("#slots span")).to_have_count(SLOTS)
    for seed in range(5):
        solve(client, easy(seed, namespace=namespace, time_limit=30))
    bank, card = client.get(f"/memory/{namespace}").json(), page.locator("#memory")
    expect(card).to_contain_text(f"{len(bank['slots'])} of {SLOTS} slots, 5 steps")
    cells = page.locator("#slots span").evaluate_all("cells => cells.map(cell => cell.className)")
    assert [k for k, cell in enumerate(cells) if "filled" in cell] == [slot["slot"] for slot in bank["slots"]]
    assert [k for k, cell in enumerate(cells) if "pointer" in cell] == [bank["pointer"]]
    expect(page.locator("#actions li")).to_have_text([f"{name}{count}" for name, count in bank["actions"].items()])

    page.once("dialog", lambda dialog: dialog.dismiss())
    press(card, "Erase")
    assert client.get(f"/memory/{namespace}").status_code == 200
    page.once("dialog", lambda dialog: dialog.accept())
    press(card, "Erase")
    expect(card).to_contain_text("0 steps")
    assert client.get(f"/memory/{namespace}").status_code == 404


def test_a_retrain_shows_its_comparison_and_is_rolled_back(page, client, namespace):
    def active():
        return client.get(f"/memory/{namespace}").json()["checkpoint"]

    card = page.locator("#retraining")
    page.get_by_label("Train for").fill("2")
    press(card, "Retrain")
    expect(card.locator(".error")).to_contain_text("needs 20 different problems")
    press(page, "Send 20 sample requests")
    expect(page.locator("#memory")).to_contain_text("20 steps")
    press(card, "Retrain")
    retrained, original = (card.locator("li", has_text=kind) for kind in ("Retrained", "Shipped"))
    expect(retrained).to_contain_text("judged on 10 others")
    entry = client.get("/checkpoints", params={"namespace": namespace}).json()["checkpoints"][0]
    gains = retrained.locator("tr", has_text="Gain").locator("td").all_inner_texts()
    assert [float(gain.replace(",", "")) for gain in gains] == [
        float(f"{gain:.3g}") for gain in entry["report"]["held_out"]["gains"].values()
    ]
    if not entry["active"]:
        press(retrained, "Activate")
    expect(retrained.locator(".badge")).to_be_visible()
    assert active() == entry["id"]
    press(original, "Roll back")
    expect(original.locator(".badge")).to_be_visible()
    assert active() == shipped("graph").id


def test_a_key_is_asked_for_and_kept_in_the_tab(visit, start_server):
    key = "a-key-for-the-test-of-the-page-alone"
    page = visit(start_server(api_key=key, cpus=1).wait())
    notice = page.locator("#notice")
    for typed, before in ("wrong", "needs a key"), (f" {key} ", "does not accept"):
        expect(notice).to_contain_text(before)
        press(page, "API key")
        page.keyboard.type(typed)
        page.keyboard.press("Enter")
    expect(notice).to_be_hidden()
    page.reload()
    press(page, "Solve")
    expect(page.locator("#ours .badge")).to_have_text("optimal")
    assert key not in page.url
    assert page.evaluate("[localStorage.length, document.cookie]") == [0, ""]


def test_the_policy_lets_no_inline_script_run(client):
    policy = client.get("/").headers["Content-Security-Policy"]
    assert "default-src 'self';" in policy
    assert "script-src" not in policy


def test_the_chart_library_is_sent_compressed(client):
    response = client.get("/static/plotly/plotly.min.js")
    assert response.num_bytes_downloaded < len(response.content) / 2


def test_what_the_page_polls_is_not_logged(client, server, namespace):
    for path in "/jobs", "/jobs/none", "/checkpoints", f"/memory/{namespace}":
        client.get(path, headers={"X-Request-Id": namespace})
    client.delete(f"/memory/{namespace}", headers={"X-Request-Id": namespace})
    lines = eventually(lambda: [event for event in server.events() if event.get("request_id") == namespace])
    assert [line["method"] for line in lines] == ["DELETE"]
