import shutil
import socket

import pytest

from run_scripts.options import command_line

MARKUP = "<img src=x onerror=\"document.title='run'\"> A dog is chasing a <b>red</b> ball."


@pytest.fixture(scope="module")
def tools():
    pytest.importorskip("gradio")
    from run_scripts.commands.app_page import Tools
    from run_scripts.options.extraction import load_extractor
    from run_scripts.options.loading import load_checker, load_pipeline

    return Tools(load_pipeline("faithful", "cpu"), load_checker(None, "cpu"), load_extractor("default", "cpu"))


def test_changes_are_marked_and_markup_stays_text(tools):
    assert "<mark>" in tools.reword("Two men in red shirts are fixing a bike.", 2, 0.5)
    checked = tools.check(MARKUP, MARKUP.replace("red", "blue"))
    assert "They differ" in checked and "<mark>blue</mark>" in checked
    for answer in (checked, tools.reword(MARKUP, 1, 0.5), tools.cluster(MARKUP, None)):
        assert "<img" not in answer and "<b>red" not in answer


def test_it_listens_on_this_machine_alone_unless_told(vipg, tools, monkeypatch):
    launched = []
    monkeypatch.setattr("gradio.Blocks.launch", lambda _, **settings: launched.append(settings))
    for flags in ([], ["--host", "0.0.0.0"]):
        assert vipg("app", "--model", "faithful", *flags)[0] == 0
    assert [(one["server_name"], one["share"]) for one in launched] == [("127.0.0.1", False), ("0.0.0.0", False)]


def test_a_missing_extra_is_named(vipg, monkeypatch):
    monkeypatch.setattr(command_line, "find_spec", lambda _: None)
    status, _, messages = vipg("app")
    assert status == 1 and "pip install '.[app]'" in messages


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_in_a_browser(tools, backbone, photos, monkeypatch):
    api = pytest.importorskip("playwright.sync_api")
    from run_scripts.commands.app_page import build_page, launch_settings
    from tests import grounded

    monkeypatch.setattr(tools.extractor, "model", (small := grounded.extractor("context", backbone))[0])
    monkeypatch.setattr(tools.extractor, "processor", small[1])
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    app, url = build_page(tools), f"http://127.0.0.1:{port}/"
    app.launch(server_name="127.0.0.1", server_port=port, prevent_thread_lock=True, quiet=True, **launch_settings())
    api.expect.set_options(timeout=30_000)
    try:
        with api.sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.route(lambda address: not address.startswith(url), lambda route: route.abort())
            page.goto(url)
            page.get_by_role("button", name="Reword it").click()
            api.expect(page.locator("#reword mark").first).to_be_visible()

            page.get_by_role("tab", name="Check").click()
            page.get_by_label("Source", exact=True).fill(MARKUP)
            page.get_by_role("button", name="Check it").click()
            api.expect(page.locator("#check")).to_contain_text(MARKUP)

            page.get_by_role("tab", name="Cluster").click()
            page.get_by_label("Captions, one a line").fill(f"{MARKUP}\nA puppy runs.")
            page.locator("input[type=file]").set_input_files(photos / "dog.png")
            api.expect(page.locator("img[src*='dog.png']")).to_be_visible()
            page.get_by_role("button", name="Cluster them").click()
            clusters = page.frame_locator("#cluster iframe")
            api.expect(clusters.locator(".captions")).to_contain_text("onerror")
            api.expect(clusters.locator("img[src^='data:image']").first).to_be_visible()
            assert page.title() == "ViPG" and not page.locator("img[src=x]").count()
    finally:
        app.close()
