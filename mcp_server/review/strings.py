"""All that the review says in its own words, in English and in Korean.

The page is written in English, and its script puts in the Korean if the browser asks for that.
{0} and {1} take values. In English, a | parts the form for when {0} is 1 from the plural.
"""

from journal.events import BLIND

STRINGS: dict[str, tuple[str, str]] = {
    # The header
    "title": ("Review of {0}", "{0} 검토"),
    "heading": ("What changed", "바뀐 내용"),
    "theme": ("Light / dark", "밝게 / 어둡게"),
    "writes": ("{0} write|{0} writes", "쓰기 {0}건"),
    "since": ("since {0}", "{0} 이후"),
    "after": ("after {0}", "{0} 다음부터"),
    "in": ("in {0}", "범위: {0}"),
    "by": ("by {0}", "작성: {0}"),
    "made": ("Made {0} at commit {1}.", "{0}에 커밋 {1} 기준으로 만들었습니다."),
    "zone": ("times in {0}", "{0} 기준"),
    "last_review": (
        "New means since your review of {0}.",
        "지난 검토({0}) 뒤의 것이 새 항목입니다.",
    ),
    "stale": (
        "The remote could not be reached. This is the vault as of {0}; it may have changed.",
        "원격 저장소에 연결하지 못했습니다. {0} 기준의 내용이며, 그 뒤에 바뀌었을 수 있습니다.",
    ),
    # What needs the owner
    "needs_you": ("Needs you", "확인할 일"),
    "nothing": ("Nothing needs you.", "확인할 일이 없습니다."),
    "nothing_in": (
        "Nothing in {0} needs you. The rest was not looked at.",
        "{0}에는 확인할 일이 없습니다. 나머지는 살펴보지 않았습니다.",
    ),
    "nothing_by": (
        "Nothing by {1} needs you. The rest was not looked at.",
        "{1}의 쓰기에는 확인할 일이 없습니다. 나머지는 살펴보지 않았습니다.",
    ),
    "nothing_in_by": (
        "Nothing in {0} by {1} needs you. The rest was not looked at.",
        "{0}에서 {1}의 쓰기에는 확인할 일이 없습니다. 나머지는 살펴보지 않았습니다.",
    ),
    "more_items": ("{0} more", "{0}건 더 보기"),
    "unsaved": ("unsaved", "저장 안 됨"),
    "undetermined": ("undetermined", "결과 모름"),
    "conflict": ("conflict", "충돌"),
    "erased": ("erased much", "많이 지움"),
    "dropped": ("dropped lines", "줄 사라짐"),
    "would_write": ("What it would write", "쓰려던 내용"),
    "it_erased": ("It erased {0}% of the text of {1}.", "{1}의 글을 {0}% 지웠습니다."),
    "it_deleted": ("It deleted {0}.", "{0} 노트를 삭제했습니다."),
    "it_dropped": (
        "It dropped {0} line that a client had saved in {1}."
        "|It dropped {0} lines that a client had saved in {1}.",
        "클라이언트가 {1}에 저장한 {0}줄을 없앴습니다.",
    ),
    "its_conversation": ("All {0} writes of its conversation", "이 대화의 쓰기 {0}건 모두 보기"),
    "others_too": ("Other notes lost text too.", "다른 노트의 글도 지웠습니다."),
    # The causes of a request's trouble, by its code
    "stale_base": (
        "The vault had changed since its client last read it.",
        "클라이언트가 마지막으로 읽은 뒤에 볼트가 바뀌었습니다.",
    ),
    "base_not_in_history": (
        "It was made for a commit that the branch does not have.",
        "브랜치에 없는 커밋을 기준으로 만든 요청입니다.",
    ),
    "pending": ("It has not been sent yet.", "아직 보내지 못했습니다."),
    "in_doubt": ("It was sent, and no clear answer came.", "보냈지만 분명한 답을 받지 못했습니다."),
    "unverified": (
        "The remote accepted it, and no fetch shows it yet.",
        "원격 저장소가 받아들였지만 아직 가져와서 확인하지 못했습니다.",
    ),
    "missing_from_history": (
        "It was saved, and history was rewritten without it.",
        "저장되었지만 이력이 다시 쓰이면서 빠졌습니다.",
    ),
    "not_rechecked": ("The remote could not be checked.", "원격 저장소를 확인하지 못했습니다."),
    "altered": (
        "A commit has its receipt, but other contents.",
        "이 요청의 영수증이 든 커밋이 있지만 내용이 다릅니다.",
    ),
    **dict.fromkeys(
        BLIND,
        (
            "It would have erased text that its client had not read.",
            "클라이언트가 읽지 않은 글을 지우게 되는 요청이었습니다.",
        ),
    ),
    # The labels of lines to copy
    "undo": ("Undo", "되돌리기"),
    "undo_all": ("Undo these {0} writes", "쓰기 {0}건 모두 되돌리기"),
    "undo_brought": ("Undo what it brought", "병합된 커밋 되돌리기"),
    "dismiss": ("Leave it as it is", "그대로 두기"),
    "give_up": ("Give it up", "버리기"),
    "sync": ("Save all that waits", "밀린 요청 모두 저장"),
    "save": ("Save it", "저장하기"),
    "replay": ("Bring it back", "되살리기"),
    "status": ("See what happened", "경과 보기"),
    "whole_text": ("See the whole request", "요청 전체 보기"),
    "diff": ("See the diff", "변경 내용 보기"),
    "cut": ("Cut. See all of it", "일부만 실었습니다. 전체 보기"),
    # The chart and the filter
    "activity": ("Activity", "활동"),
    "filter": ("Filter by word, path or ID  ( / )", "낱말, 경로, ID로 찾기  ( / )"),
    "all_clients": ("All clients", "모든 클라이언트"),
    "all_days": ("All days", "모든 날짜"),
    "client": ("Client", "클라이언트"),
    "day": ("Day", "날짜"),
    "only_new": ("Only new", "새 항목만"),
    "count": ("{0} of {1}", "{1}건 중 {0}건"),
    "no_match": ("No write matches.", "맞는 쓰기가 없습니다."),
    "partly_searched": (
        "Not everything was searched: of {0} more, the page holds only a part. Review a folder or "
        "a shorter period, or use journal search.",
        "모두 찾아보지는 못했습니다. {0}건은 내용이 일부만 실려 있습니다. 폴더나 기간을 좁혀서 "
        "검토하거나 journal search를 쓰세요.",
    ),
    "filtered": (
        "The filter hides {0} of its writes. The undo line takes those back too.",
        "이 대화의 쓰기 {0}건이 필터에 가려져 있습니다. 되돌리기 명령은 그것도 되돌립니다.",
    ),
    "weekday0": ("Mon {0}", "{0} (월)"),
    "weekday1": ("Tue {0}", "{0} (화)"),
    "weekday2": ("Wed {0}", "{0} (수)"),
    "weekday3": ("Thu {0}", "{0} (목)"),
    "weekday4": ("Fri {0}", "{0} (금)"),
    "weekday5": ("Sat {0}", "{0} (토)"),
    "weekday6": ("Sun {0}", "{0} (일)"),
    # Conversations and writes
    "conversation": ("conversation {0}", "대화 {0}"),
    "with_git": ("with Git", "Git으로 직접"),
    "net": ("Net change", "전체 변경"),
    "net_nothing": ("These writes cancel each other out.", "서로 상쇄되어 바뀐 것이 없습니다."),
    "net_cut": (
        "Cut. The writes below have the rest.",
        "일부만 실었습니다. 아래 쓰기를 펼쳐 보세요.",
    ),
    "left_out": (
        "{0} more write of this conversation is not on this page; the undo line leaves it."
        "|{0} more writes of this conversation are not on this page; the undo line leaves them.",
        "이 대화의 쓰기 {0}건은 이 페이지에 없으며, 되돌리기 명령도 건드리지 않습니다.",
    ),
    "elsewhere": (
        "Undoing also takes back {0} change to a file outside {1}, which is not shown."
        "|Undoing also takes back {0} changes to files outside {1}, which are not shown.",
        "되돌리면 여기에 보이지 않는 {1} 밖의 파일 변경 {0}건도 함께 되돌립니다.",
    ),
    "new": ("new", "새 항목"),
    "undone": ("undone", "되돌림"),
    "undone_in": ("Undone in {0}", "커밋 {0}에서 되돌림"),
    "merge": ("merge", "병합"),
    "earlier": ("before this period", "기간 이전"),
    "no_reason": ("(no reason)", "(이유 없음)"),
    "on_github": ("{0} on GitHub", "GitHub에서 {0} 보기"),
    "is_merge": (
        "A merge can be undone only where it erased text.",
        "병합은 글을 지운 경우에만 되돌릴 수 있습니다.",
    ),
    "is_undone": ("It is undone already.", "이미 되돌렸습니다."),
    "no_undo": ("It cannot be undone from here.", "여기서는 되돌릴 수 없습니다."),
    "no_change": ("It changes no file's contents.", "내용이 바뀐 파일이 없습니다."),
    "no_writes": (
        "Nothing was written in this period. For a longer one, add --since 30d.",
        "이 기간에는 쓰기가 없습니다. 더 길게 보려면 --since 30d를 붙이세요.",
    ),
    "older": (
        "Older writes of this period are left out. Name a folder or --by, or use journal history.",
        "이 기간의 오래된 쓰기는 빠져 있습니다. 폴더나 --by로 좁히거나 journal history를 쓰세요.",
    ),
    # Notes and files
    "added": ("added", "추가"),
    "deleted": ("deleted", "삭제"),
    "moved": ("moved", "이동"),
    "modified": ("changed", "수정"),
    "at_most": ("at most ", "최대 "),
    "bytes": ("{0} byte|{0} bytes", "{0}바이트"),
    "more_notes": ("And {0} more note.|And {0} more notes.", "노트 {0}개가 더 있습니다."),
    "more_files": ("And {0} more file.|And {0} more files.", "파일 {0}개가 더 있습니다."),
    "ask_git": (
        "In a clone, git show {0} has the rest.",
        "나머지는 클론에서 git show {0}로 보세요.",
    ),
    "only_endings": ("Only its line endings or BOM changed.", "줄 끝 문자나 BOM만 바뀌었습니다."),
    "is_not_utf8": (
        "It is now not UTF-8 text, so no client can read it.",
        "이제 UTF-8 텍스트가 아니어서 클라이언트가 읽지 못합니다.",
    ),
    "is_too_large": (
        "It is now over 1 MiB, so it is not compared, and no client can read it.",
        "이제 1MiB를 넘어서 비교하지 않았고, 클라이언트도 읽지 못합니다.",
    ),
    "is_lfs_pointer": (
        "It is now a Git LFS pointer, so no client can read it.",
        "이제 Git LFS 포인터여서 클라이언트가 읽지 못합니다.",
    ),
    "was_not_utf8": ("It was not UTF-8 text.", "전에는 UTF-8 텍스트가 아니었습니다."),
    "was_too_large": (
        "It was over 1 MiB, so it is not compared.",
        "1MiB를 넘어서 비교하지 않았습니다.",
    ),
    "was_lfs_pointer": ("It was a Git LFS pointer.", "전에는 Git LFS 포인터였습니다."),
    # Keys and copying
    "key_filter": ("filter", "찾기"),
    "key_clear": ("clear it", "필터 지우기"),
    "key_move": ("next, previous", "다음, 이전"),
    "key_fold": ("open or close", "펼치기, 접기"),
    "key_undo": ("copy the undo line", "되돌리기 명령 복사"),
    "key_click": ("Click a line to copy it.", "명령을 누르면 복사됩니다."),
    "copied": ("Copied “{0}”: {1}", "복사함 “{0}”: {1}"),
    "not_copied": (
        "Nothing was copied: the browser refused. The line is selected; copy it yourself.",
        "브라우저가 막아서 복사하지 못했습니다. 선택된 명령을 직접 복사하세요.",
    ),
    "nothing_to_copy": (
        "Nothing was copied: no write is in view.",
        "보이는 쓰기가 없어 복사하지 않았습니다.",
    ),
}


def english(key: str, *values: object) -> str:
    forms = STRINGS[key][0].split("|")
    return forms[0 if values[:1] == (1,) else -1].format(*map(spelled, values))


def spelled(value: object) -> str:
    return f"{value:,}" if isinstance(value, int) else str(value)


def nothing_key(folder: str | None, by: str | None) -> str:
    """Of the text which says that nothing needs the owner. It takes these two as its values."""
    return "nothing" + "_in" * bool(folder) + "_by" * bool(by)
