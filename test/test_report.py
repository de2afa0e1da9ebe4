"""The report, in a real browser with no network."""

import json
import shutil

import pytest
from nodes import CHECKOUT
from playwright.sync_api import sync_playwright
from rig import refusal, visuomotor, wait_for

MARKUP = "<img src=x onerror=alert(1)>&'"
PHOTOS = ["coffee", "chelsea", "astronaut", "camera"]


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    assert program, "these tests need Chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def run(tmp_path):
    """In each photograph another action pays, and one reward in the camera's is an outlier."""
    names, rows = ["forward", "left", MARKUP], ["image,action,reward,next_image,terminated"]
    for turn in range(120):
        photo, action = turn % 4, turn % 3
        reward = -7 if turn == 119 else 10 if action == photo % 3 else -1
        rows.append(f"{CHECKOUT}/worlds/photos/{PHOTOS[photo]}.jpg,{names[action]},{reward},,true")
    (tmp_path / "steps.csv").write_text("\n".join(rows))
    parameters = {"actions": {"names": names, MARKUP: {"angular_z": -0.6}}, "features": {"width": 160}}
    (tmp_path / "params.yaml").write_text(json.dumps({"/**": {"ros__parameters": parameters}}))
    visuomotor("import", tmp_path / "steps.csv", tmp_path / "<b>run", "--params", tmp_path / "params.yaml")
    return tmp_path / "<b>run"


def opened(browser, run):
    assert visuomotor("report", run).stdout.strip() == str(run / "report.html")
    page, fetched, complaints = browser.new_context(offline=True).new_page(), [], []
    page.on("request", lambda request: fetched.append(request.url))
    page.on("console", complaints.append)
    page.goto((run / "report.html").as_uri())
    assert len([url for url in fetched if not url.startswith("data:")]) == 1 and not complaints
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    return page


@pytest.mark.parametrize("algorithm", ["rlvc", "vapi", "hybrid"])
def test_the_report_shows_the_run_and_what_the_policy_looks_at(browser, run, algorithm):
    visuomotor("train", run, "--algorithm", algorithm)
    page = opened(browser, run)
    assert page.locator("dd").all_inner_texts() == ["120", "120", "4 of 20", algorithm]
    assert page.locator("#curve svg circle").count() >= 120
    assert page.locator("#outcomes tr").all_text_contents() == ["failure80", "success40"]
    assert page.locator("#actions .number").all_inner_texts() == ["40"] * 3
    assert sorted(page.locator("#decisions .chosen .chip").all_inner_texts()) == [MARKUP, "forward", "forward", "left"]
    assert page.locator("#decisions .patch").count() >= 2
    assert "in episode 120" in page.locator("#residuals figure").first.inner_text()
    assert (page.locator("#tree .patch").count() >= 2) == (algorithm == "rlvc")
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_what_users_named_stays_text_and_no_policy_is_needed(browser, run):
    page = opened(browser, run)
    assert page.locator("h1").inner_text() == "<b>run"
    assert page.locator("#actions .chip").last.inner_text() == MARKUP
    assert page.locator("b, img, script").count() == 0
    assert "no policy yet" in page.locator("#policy").inner_text()
    setting = page.get_by_text(f"actions.{MARKUP}.angular_z")
    assert not setting.is_visible()
    page.get_by_text("All parameters").click()
    assert setting.is_visible()


def test_a_damaged_policy_is_named_and_a_missing_run_is_refused(browser, run):
    (run / "policy.bin").write_text("junk")
    assert "not a policy file" in opened(browser, run).locator("#policy").inner_text()
    assert "no run here" in refusal("report", run.parent)


def test_the_report_can_be_made_while_the_node_runs(browser, rig):
    rig.driving()
    wait_for(lambda: rig.stored() >= 3)
    assert int(opened(browser, rig.run).locator("dd").first.inner_text()) >= 3
    stored = rig.stored()
    wait_for(lambda: rig.stored() > stored)
