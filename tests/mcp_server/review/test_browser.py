"""The page in Chromium, from a file."""

import re
import unicodedata
from datetime import datetime, timedelta

import pytest

from tests.mcp_server.review.pages import merge, paste, prose, write
from tests.support.browser import chromium, opened
from tests.support.person import git
from tests.support.requests import create, replace, request
from tests.support.week import live_a_week

pytestmark = pytest.mark.slow
HOSTILE = '</td></title><script>document.title="x"</script><img src=x.png>"\u202e{{ 7*7 }}{0}'


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def week(vault, file):
    live_a_week(vault)
    return vault.review(output=file)


def listed(page):
    return page.locator("article:not([hidden]) h3").all_text_contents()


def found(page, text):
    page.fill("#text", text)
    return listed(page)


def focused(page):
    return page.evaluate("document.activeElement.textContent")


def copied_by_key(page):
    """What the page says, and the clipboard."""
    page.evaluate("document.querySelector('#said').textContent = ''")
    page.keyboard.press("u")
    page.locator("#said:not(:empty)").wait_for()
    return page.text_content("#said"), page.evaluate("navigator.clipboard.readText()")


@pytest.mark.parametrize(
    ("scheme", "width", "locale"), [("light", 1200, "en-GB"), ("dark", 360, "ko-KR")]
)
def test_it_fits_and_text_stays_text(browser, vault, person, file, scheme, width, locale):
    def brightness():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.search(r"\d+", colour)[0])

    live_a_week(vault)
    base = vault.head()
    person.commit({"<img src=y>.md": HOSTILE, "<img src=z>.png": b"\0"}, HOSTILE)
    write(vault, HOSTILE, create("a.md", HOSTILE * 9000), reason=HOSTILE)
    vault.write(request(base, create("b.md", HOSTILE), reason=HOSTILE), client=HOSTILE)
    vault.review(output=file)
    size = {"width": width, "height": 800}
    with opened(browser, file, color_scheme=scheme, viewport=size, locale=locale) as page:
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
        assert "\u202e" not in page.content()
        assert (brightness() > 128) == (scheme == "light")
        page.click("#theme")
        assert (brightness() > 128) == (scheme == "dark")


def test_it_speaks_korean_and_takes_korean_input(browser, week, file):
    with opened(browser, file, locale="ko-KR", timezone_id="America/Lima") as page:
        assert (page.get_attribute("html", "lang"), page.inner_text("h1")) == ("ko", "바뀐 내용")
        assert "ops/runbook.md의 글을 98% 지웠습니다." in page.inner_text("#attention")
        own = page.locator("[data-t]").all_text_contents()
        assert [text for text in own if not re.search("[가-힣]", text) or "undefined" in text] == []
        assert f"{week.writes[0].time.astimezone():%H:%M}" in page.text_content("article time")

        page.keyboard.press("/")
        ime = page.context.new_cdp_session(page)

        def compose(text):
            ime.send(
                "Input.imeSetComposition", {"text": text, "selectionStart": 1, "selectionEnd": 1}
            )

        compose("달")
        ime.send("Input.insertText", {"text": "달"})
        compose("ㅁ")
        assert listed(page) == ["Review the cost monthly"]
        page.dispatch_event("#text", "keydown", {"key": "Escape", "isComposing": True})
        compose("마")
        ime.send("Input.insertText", {"text": "마"})
        assert (page.input_value("#text"), page.inner_text("#count")) == ("달마", "12건 중 1건")
        assert found(page, unicodedata.normalize("NFD", "달마다")) == ["Review the cost monthly"]

        page.keyboard.press("Escape")
        page.dispatch_event("body", "keydown", {"key": "ㅓ", "code": "KeyJ", "isComposing": True})
        assert page.evaluate("document.activeElement.tagName") == "BODY"
        page.dispatch_event("body", "keydown", {"key": "ㅓ", "code": "KeyJ"})
        assert "쓰기 2건 모두 되돌리기" in focused(page)


def test_the_controls_and_the_list_agree(browser, week, file):
    def state():
        return page.input_value("#text"), page.input_value("#client"), len(listed(page))

    with opened(browser, file) as page:
        assert len(found(page, "keycloak")) == 1
        assert page.is_visible("article:not([hidden]) mark >> nth=0")
        assert "hides 1 of its writes" in page.inner_text(".filtered >> nth=0")
        page.keyboard.press("Escape")
        assert state() == ("", "", len(week.writes))
        page.select_option("#client", "claude-code")
        found(page, "importer")
        assert state() == ("importer", "claude-code", 2)
        page.goto("about:blank")
        page.go_back()
        assert state() == ("importer", "claude-code", 2)
        page.click("#attention h3 a")
        assert state() == ("", "", len(week.writes)) and "Tidy the runbook" in focused(page)
        page.go_back()
        assert state() == ("importer", "claude-code", 2)
        page.reload()
        assert state() == ("importer", "claude-code", 2)


def test_one_day_or_what_is_new_is_chosen(browser, vault, week, file):
    day = next(w for w in week.writes if w.removes_much).time.astimezone().date()
    of_day = sorted(w.reason for w in week.writes if w.time.astimezone().date() == day)
    with opened(browser, file) as page:
        page.click(f'.chart button[value="{day}"]')
        assert (page.input_value("#day"), sorted(listed(page))) == (str(day), of_day)
        page.click('.chart button[aria-pressed="true"]')
        assert len(listed(page)) == len(week.writes)
        page.select_option("#day", str(day))
        assert sorted(listed(page)) == of_day
        page.keyboard.press("Escape")
        assert sorted(found(page, str(day))) == of_day
    write(vault, "codex", create(), reason="Since then")
    vault.review(output=file)
    with opened(browser, file) as page:
        page.check("#new")
        assert listed(page) == ["Since then"]


def test_keys_go_on_from_what_is_in_view(browser, week, file):
    with opened(browser, file, viewport={"width": 1000, "height": 400}) as page:
        assert copied_by_key(page)[0].startswith("Nothing was copied")
        page.keyboard.press("j")
        assert "Undo these 2 writes" in focused(page)
        page.keyboard.press("j")
        assert "Review the cost monthly" in focused(page)
        for key, reason in (("j", "File it"), ("k", "Tidy the runbook")):
            page.evaluate("scrollTo(0, 0)")
            page.locator("article", has_text="(rest unchanged)").locator("tr").nth(30).evaluate(
                "row => row.scrollIntoView()"
            )
            page.evaluate("document.querySelector('summary').focus({preventScroll: true})")
            page.keyboard.press(key)
            assert reason in focused(page)
            top = page.evaluate("document.activeElement.getBoundingClientRect().top")
            assert page.locator("search").bounding_box()["height"] <= top < 200


def test_the_key_says_what_it_copied(browser, vault, person, file):
    person.commit({"mine.md": "mine\n"}, push=False)
    write(vault, "codex", create("a.md", prose("a", 30)))
    merged = merge(person, "--strategy", "ours")
    write(vault, "claude", create("b.md"))
    vault.review(output=file)
    with opened(browser, file) as page:
        assert f"undo --apply {merged[:12]}" in page.inner_text("#attention")
        page.keyboard.press("j")
        said, undo = copied_by_key(page)
        assert said == f"Copied “Undo”: {undo}"
        page.keyboard.press("j")
        said, line = copied_by_key(page)
        assert said.startswith(
            "A merge can be undone only where it erased text. Copied “See the diff”"
        )
        assert merged[:12] in line and "-a 문장 29" in paste(line)
        page.evaluate("() => { navigator.clipboard.writeText = () => Promise.reject(); }")
        assert copied_by_key(page)[0].startswith("Nothing was copied")
        assert page.evaluate("String(getSelection())") == line
    paste(undo)
    assert "b.md" not in person.files()


def test_an_item_leads_to_the_line_for_its_whole_conversation(browser, vault, person, file):
    person.commit({f"{name}.md": prose(name, 30) for name in "abc"})
    for name in "abc":
        write(vault, "codex", replace(f"{name}.md", "x\n"))
    write(vault, "claude", create("kept.md"))
    vault.review(output=file)
    with opened(browser, file, viewport={"width": 1000, "height": 500}) as page:
        page.click("text=All 3 writes of its conversation >> nth=2")
        paste(copied_by_key(page)[1])
    assert vault.review().needs_you == () and "kept.md" in person.files()


def test_digits_find_no_hashes_and_no_line_numbers(browser, vault, file):
    text = "a line\n" * 70
    first = write(vault, "codex", create("a.md", text), request_id="7f3c9d2e-0123456789")
    vault.undo(write(vault, "codex", replace("a.md", text + "end\n")), apply=True)
    write(vault, "claude 2.1.3", create("b.md", "Room 5\n"), reason="A room")
    vault.review(output=file)
    with opened(browser, file) as page:
        assert [hit for digit in range(10) for hit in found(page, str(digit))] == ["A room"]
        for name in (first, first[:7], "7f3c9d2e", "7f3c9d2e-0123456789"):
            assert found(page, name) == ["Test"]


def test_a_thousand_writes_are_all_searched_or_the_page_says_so(
    browser, vault, remote, file, monkeypatch
):
    def commit(number):
        time = int((datetime.now() - timedelta(seconds=1000 - number)).timestamp())
        notes = {f"n/{number}.md": prose("글", 120) + f"late{number}word\n"}
        notes |= {f"many/{n}-of-{number}.md": "x\n" for n in range(40 * (number == 500))}
        files = (f"M 644 inline {p}\ndata {len(t.encode())}\n{t}\n" for p, t in notes.items())
        start = "from refs/heads/main^0\n" * (number == 0)
        who = f"Author {number // 2} <a@example.invalid> {time} +0000"
        head = f"commit refs/heads/main\ncommitter {who}\ndata <<E\nW{number}\nE\n"
        return "".join([head, start, *files])

    git("fast-import", cwd=remote, input="".join(map(commit, range(1000))))
    review = vault.review(output=file)
    assert (len(review.writes), file.stat().st_size < 5_000_000) == (1001, True)
    assert "late7word" not in file.read_text("utf-8").partition('id="unshown"')[0]
    with opened(browser, file) as page:
        assert found(page, "LATE7word") == ["W7"]
        assert found(page, "thing119 many/9-of-500") == ["W500"]
        assert len(found(page, "thing119")) == 1000
        assert found(page, "absent") == [] and page.is_hidden("#partly")
    monkeypatch.setattr("mcp_server.review.page._PAGE_BYTES", file.stat().st_size - 200_000)
    vault.review(output=file)
    with opened(browser, file) as page:
        assert found(page, "many/9-of-500") == ["W500"]
        assert "Not everything was searched" in page.inner_text("#partly")
