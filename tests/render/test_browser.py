import os
import shutil

import pytest

from tests.render.browser import Browser


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium")
    if program is None or os.name != "posix":
        pytest.skip("needs chromium on the PATH")
    browser = Browser(program, tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


def requests(browser, page):
    urls = [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")]
    return [url for url in urls if url != page.as_uri() and not url.startswith("data:")]


def complaints(browser):
    return browser.seen("Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown")


@pytest.mark.parametrize("width", [1280, 360])
def test_the_report_opens_offline_and_fits_the_window(browser, awkward_page, awkward_names, width):
    browser.open(awkward_page, width)
    assert browser.evaluate("document.documentElement.scrollWidth") <= width
    assert browser.evaluate("(box => box.scrollWidth - box.clientWidth)(document.querySelector('.scroll'))") == 0
    images = browser.evaluate("[...document.images].map(image => [image.naturalWidth, image.alt])")
    assert len(images) == 8
    assert all(drawn > 0 and len(alternative) > 30 for drawn, alternative in images)
    text = browser.evaluate("document.querySelector('table').innerText")
    assert all(name in text for name in awkward_names)
    assert "</title><b>&amp;" in browser.evaluate("document.title")
    assert browser.evaluate("document.scripts.length") == 0
    assert requests(browser, awkward_page) == []
    assert complaints(browser) == []


def test_a_request_or_an_error_would_be_seen(browser, tmp_path):
    page = tmp_path / "faulty.html"
    page.write_text('<img src="absent.png"><script>undefinedFunction()</script>')
    browser.open(page, 800)
    browser.evaluate("1")
    assert requests(browser, page) == [(tmp_path / "absent.png").as_uri()]
    assert complaints(browser)
