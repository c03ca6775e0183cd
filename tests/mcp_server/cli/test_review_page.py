import random
import re

import pytest

from projector.diff.alignment import aligned
from projector.diff.unified import comparison, lines_of
from projector.diff.words import word_diff
from tests.support.commands import run, run_json
from tests.support.requests import create, replace, request, save
from tests.support.week import browser_page, live_a_week

HOSTILE = '</td></title><script>document.title="x"</script><img src=x.png>"\u202e{{ 7*7 }}'


@pytest.fixture
def vault(vaults, remote, person):
    vault = vaults(remote=remote, allow_restructure=True)
    vault.stranded = live_a_week(vault)
    person.commit({"<img src=y>.md": HOSTILE}, HOSTILE)
    vault.write(request(vault.head(), create("a.md", HOSTILE), reason=HOSTILE), client=HOSTILE)
    return vault


def test_what_needs_the_owner_is_found_and_the_review_is_narrowed(vault):
    review = vault.review()
    assert [(row.request_id, row.unsaved) for row in review.requests] == [(vault.stranded, True)]
    [shrunk] = [write for write in review.writes if write.removes_much]
    assert (shrunk.reason, shrunk.added, shrunk.removed) == ("Tidy the runbook", 1, 40)
    assert next(w.notes[0].path for w in review.writes if w.outside) == "<img src=y>.md"
    [moved] = vault.review("ops", by="CLAUDE").writes
    assert [(note.kind, note.old_path) for note in moved.notes] == [("moved", "inbox/hosting.md")]
    assert len(vault.review(since="30h", by="codex").writes) == 1


def test_the_command_opens_the_page_unless_it_is_told_where(vault, remote, home, monkeypatch):
    opened, flags = [], ("--remote", remote, "--home", home)
    monkeypatch.setattr("webbrowser.open", opened.append)
    assert run("review", "--output", home / "새 폴더" / "r.html", *flags).exit_code == 0
    assert run_json("review", *flags)[1]["commit"] == vault.head()
    html = (home / "새 폴더" / "r.html").read_text(encoding="utf-8")
    assert (opened, vault.head() in html, "<img" in html) == ([], True, False)
    assert "<mark>Keycloak을</mark> 쓰기로" in html
    run("review", *flags)
    assert opened == [(vault.mirror.folder / "review.html").as_uri()]


def test_long_diffs_share_the_page(vault, tmp_path, monkeypatch):
    monkeypatch.setattr("projector.views.review._DIFFS_BYTES", 60_000)
    for n in range(6):
        commit = save(vault, replace("a.md", f'"{n}" <&>\n' * 5000)).commit
    vault.review(output=tmp_path / "r.html")
    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert len(html.encode()) < 60_000 + 20 * 1_500 + 12_000
    assert f"journal diff {commit[:12]}" in html


def test_a_word_diff_holds_exactly_the_lines_that_changed():
    chance = random.Random(3)
    for _ in range(400):
        old = chance.choices(["\n", "a b\n", "a 나\n", "c\r\n"], k=chance.randrange(25))
        new, at = list(old), chance.randrange(25)
        new[at : at + chance.randrange(3)] = chance.choices(["\n", "a x\n", "a "], k=at % 3)
        old, new = lines_of("".join(old)), lines_of("".join(new))
        lines = list(word_diff(comparison("".join(old), "".join(new))))
        for line in lines:
            for side, number in ((old, line.old), (new, line.new)):
                assert not number or side[number - 1].rstrip("\r\n") == "".join(
                    t for t, _ in line.parts
                )
        removed = [n + 1 for i, j, _, _ in aligned(old, new).edits for n in range(i, j)]
        assert [line.old for line in lines if line.kind == "removed"] == removed


@pytest.mark.slow
@pytest.mark.parametrize(("scheme", "width"), [("light", 1200), ("dark", 360)])
def test_the_page_works_in_chromium(vault, tmp_path, scheme, width):
    file = tmp_path / "r.html"
    review = vault.review(output=file)
    options = {"color_scheme": scheme, "viewport": {"width": width, "height": 800}}
    with browser_page(file, **options, permissions=["clipboard-read", "clipboard-write"]) as page:

        def brightness():
            colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
            return int(re.search(r"\d+", colour)[0])

        page.screenshot(path=tmp_path / "page.png")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
        assert (brightness() > 128) == (scheme == "light")
        page.click("#theme")
        assert (brightness() > 128) == (scheme == "dark")

        writes = page.locator("article:visible")
        assert writes.count() == len(review.writes)
        page.keyboard.press("/")
        page.keyboard.type("keycloak")
        assert writes.count() == 1
        for key in ("Escape", "j", "u"):
            page.keyboard.press(key)
        page.locator(".copied").wait_for()
        copied = page.evaluate("navigator.clipboard.readText()")
        assert vault.undo(copied.removeprefix("journal undo ")).reason.endswith("변경")
        page.fill("#text", "")
        page.select_option("#client", "codex")
        assert writes.count() == sum(write.by == "codex" for write in review.writes)
        assert (page.requests_made, page.complaints) == ([file.as_uri()], [])
