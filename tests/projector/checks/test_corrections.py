"""A correction is told of its copies, and what was undone or exists already is not added unsaid."""

import unicodedata

import pytest

from tests.benchmarks.copies import named_copies
from tests.support.requests import change, create, save

PRICE = "# 모아\n\n월 구독료는 4,900원이다.\n"
ESSAY = "We chose SQLite because the data is small, one person writes it, and a file is easy."


def warned(outcome, code):
    assert outcome.status == "committed" and "could not run" not in outcome.message
    return [warning.message for warning in outcome.warnings if warning.code == code]


def correct(vault, new="5,900원"):
    return warned(save(vault, change("edit", "p.md", old="4,900원", content=new)), "stale_copy")


@pytest.mark.slow
def test_the_planted_copies_are_named(vault):
    found, missed, others = named_copies(vault)
    assert len(found) >= 0.85 * len(found + missed) and len(others) <= 4


@pytest.mark.parametrize("indexed", [True, False])
def test_current_copies_are_named_nearest_first(vaults, remote, person, indexed):
    records = ["2026-03-01.md", "log/2026-03-01 sync.md", "old.md", "private/a.md"]
    person.commit(
        {
            "p.md": PRICE,
            "far.md": "\ufeff" + unicodedata.normalize("NFD", "제목\r\n가격 4900원\r\n"),
            "2026-03-01 plan.md": "[[p]]\n\nPrice: KRW 4900\n",
            "new.md": "---\nsupersedes: old\n---\n- 2026-01-05: set to 4,900\n14900 and 4,900.5\n",
            "told.md": "It went from 4,900 to 5,900.\n",
            "shelf.md": "---\nstatus: Archived\n---\n4,900원\n",
        }
        | dict.fromkeys(records, "4,900원\n")
    )
    vault = vaults(remote=remote, hide="private")
    if indexed:
        vault.search("price")
    [said] = correct(vault, "5,900원 (was 4,900원)")
    assert said.count(" line ") == 2
    assert '"2026-03-01 plan.md" line 3: "Price: KRW 4900"; "far.md" line 2' in said


def test_at_most_five_are_shown(vault, person):
    person.commit({"p.md": PRICE} | {f"{n}.md": "모아 구독료 4,900원\n" for n in range(8)})
    [said] = correct(vault)
    assert said.count(" line ") == 5 and "and 3 more" in said


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("status: draft", "status: active"),
        ("- [ ] Pay 4,900 to Mina", "- [x] Pay 4,900 to Mina"),
        ("It costs 4,900 won.", "The price is KRW 4900."),
        ("We use Github.", "We use GitHub."),
        ("1. First", "2. First"),
        ("updated: 2026-03-01", "updated: 2026-03-02"),
        ("이 방법은 빠르다.", "이 방법은 신속하다."),
    ],
)
@pytest.mark.sampled
def test_an_ordinary_edit_is_not_warned_of(vault, person, old, new):
    person.commit({"a.md": f"{old}\n", "b.md": f"[[a]]\n{old}\n"})
    assert not warned(save(vault, change("edit", "a.md", old=old, content=new)), "stale_copy")


def test_superseding_names_links_values_and_the_twin(vault, person):
    old = f"{ESSAY} It may grow to 4,096 MB.\n"
    files = {"db.md": old, "twin.md": ESSAY, "hub.md": "a\nSee [[db]].\n", "ops.md": "4096 MB\n"}
    person.commit(files | {"2026-03-01.md": "[[db]]"})
    new = create("db2.md", '---\nsupersedes: "[[db]]"\n---\nPostgres, up to 20,000 MB.\n')
    [said] = warned(save(vault, new), "stale_copy")
    assert said.count(" line ") == 3 and '"hub.md" line 2' in said
    assert not warned(save(vault, change("append", "db2.md", content="More.")), "stale_copy")


def test_undone_text_is_noticed_on_any_machine(vault, vaults, remote, tmp_path):
    save(vault, create("a.md", "Kept as it is, always.\n"))
    bad = save(vault, change("append", "a.md", content="## Plan\n민아는 3월에 그만둔다.\n"))
    undo = vault.undo(bad.commit, apply=True)
    other = vaults(home=tmp_path / "other", remote=remote)
    [said] = warned(save(other, create("b.md", "Note: 민아는, 3월에 그만 둔다!")), "undone_text")
    assert undo.commit[:10] in said and "Ask" in said
    unlike = create("c.md", "## Plan\nKept as it is, always.\n민아는 4월에 그만둔다.\n")
    assert not warned(save(other, unlike), "undone_text")
    hiding = vaults(home=tmp_path / "other", remote=remote, hide="a.md")
    assert not warned(save(hiding, create("d.md", "민아는 3월에 그만둔다.")), "undone_text")
    assert vault.undo(undo.commit, apply=True).outcome.warnings == ()
    assert not warned(save(other, create("e.md", "민아는 3월에 그만둔다.")), "undone_text")


def test_a_near_copy_is_named_by_the_write_and_by_lint(vault, person):
    person.commit({"a.md": ESSAY, "templates/t.md": ESSAY, "b.md": "Quite other words, " * 9})
    again = "---\ntags: db\n---\n" + ESSAY.replace("chose", "picked").replace(",", "")
    [said] = warned(save(vault, create("again.md", again)), "duplicate")
    assert '"a.md"' in said
    assert [(p.code, p.path) for p in vault.lint().problems] == [("duplicate", "again.md")]
    successor = create("next.md", f"---\nsupersedes: [a, again]\n---\n{ESSAY}")
    assert not warned(save(vault, successor), "duplicate") and not vault.lint().problems


@pytest.mark.parametrize(
    ("old", "new", "copy"),
    [
        ("The API is on Hetzner.", "We move from Hetzner to Scaleway.", "Log in to Hetzner."),
        (
            "결제는 포트원으로 한다.",
            "결제는 포트원 대신 토스페이먼츠로 한다.",
            "결제 장애: 포트원에 문의",
        ),
        (
            "결제는 포트원으로 한다.",
            "포트원에서 토스페이먼츠로 옮긴다.",
            "결제 장애: 포트원에 문의",
        ),
    ],
)
def test_a_successor_may_name_the_value_that_it_replaces(vault, person, old, new, copy):
    person.commit({"old.md": old, "ops.md": copy})
    [said] = warned(save(vault, create("n.md", f"---\nsupersedes: old\n---\n{new}")), "stale_copy")
    assert '"ops.md" line 1' in said


def test_a_surname_alone_is_no_copy(vault, person):
    person.commit({"a.md": "Press: Mina Park", "b.md": "Ask Mina.", "c.md": "We hash Park to 2."})
    outcome = save(vault, change("edit", "a.md", old="Mina Park", content="Joon Lee"))
    assert ["b.md" in said for said in warned(outcome, "stale_copy")] == [True]


@pytest.mark.parametrize(
    ("line", "old", "new", "copy"),
    [
        ("담당은 김민서.", "김민서", "박도현", "김민서에게 보낸다."),
        ("담당은 이유나로 한다.", "이유나", "박도현", "이유나에게 보낸다."),
        ("We raise $1.5M.", "1.5M", "2M", "Round: $1,500,000"),
        ("We raise $1.5M.", "1.5M", "2M", "Round: $1.5M"),
        ("전세는 2억 5천만원이다.", "2억 5천만", "3억", "보증금 250,000,000원"),
        ("Standup at 9:30.", "9:30", "10:15", "09:30 standup"),
        ("See Dr. Halvorsen.", "Halvorsen", "Okafor", "Halvorsen, room 2"),
        ("last_name: Halvorsen", "Halvorsen", "Okafor", "Ask Halvorsen."),
    ],
)
@pytest.mark.sampled
def test_values_are_known_however_they_are_written(vault, person, line, old, new, copy):
    person.commit({"a.md": line, "b.md": copy})
    vault.search("index")
    assert warned(save(vault, change("edit", "a.md", old=old, content=new)), "stale_copy")


@pytest.mark.parametrize(
    ("line", "old", "new", "other"),
    [
        ("Create a note.", "Create", "Make", "Click on Create, to create one."),
        ("대표적 사례", "대표적", "전형적", "대표적 언어"),
        ("디렉토리를 연다", "디렉토리", "디렉터리", "디렉토리 구조"),
    ],
)
def test_a_common_word_is_no_name(vault, person, line, old, new, other):
    person.commit({"a.md": line, "b.md": other})
    assert not warned(save(vault, change("edit", "a.md", old=old, content=new)), "stale_copy")


def test_a_name_that_a_successor_merely_lacks_is_no_copy(vault, person):
    person.commit({"old.md": "We use SQLite, says Priya.", "food.md": "Lunch: Priya likes ramen."})
    new = create("n.md", "---\nsupersedes: old\n---\nWe use Postgres.")
    assert not warned(save(vault, new), "stale_copy")


@pytest.mark.parametrize(
    "sent",
    [
        change("append", "a.md", content="User is vegan"),
        change("append", "a.md", content="## Decision: drop Android support"),
        change("properties", "a.md", properties={"diet": "strictly vegan"}),
    ],
)
def test_a_short_line_a_heading_or_a_property_can_be_undone_text(vault, sent):
    save(vault, create("a.md", "text\n"))
    vault.undo(save(vault, sent).commit, apply=True)
    assert warned(save(vault, sent), "undone_text")
