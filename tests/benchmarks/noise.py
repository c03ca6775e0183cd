"""How much of a personal question's reply is noise: python -m tests.benchmarks.noise NOTES_DIR

The notes are imported in bulk, and 20 personal ones of planted.txt are saved one at a time.
"""

import sys
import tempfile
from pathlib import Path

from mcp_server import open_vault
from tests.benchmarks.copies import planted
from tests.support.person import bare_repository
from tests.support.requests import create, save

# Model-written, each with the note that answers it.
QUESTIONS = {
    "구독료 얼마로 정했지": "projects/모아.md",
    "what is the launch price": "plans/launch.md",
    "where does the API run": "infra/hosting.md",
    "how do I deploy to the server": "runbooks/deploy.md",
    "정식 출시일이 언제야": "projects/출시.md",
    "결제 대행사 어디 쓰기로 했지": "decisions/결제.md",
    "포트원": "decisions/결제.md",
    "환불은 어디서 처리해": "runbooks/환불.md",
    "세무 담당 누구": "people/회계.md",
    "which database host do we use": "infra/database.md",
    "how to check a restore": "runbooks/restore.md",
    "refund policy days": "policies/refunds.md",
    "무료 체험 기간": "policies/체험.md",
    "광고는 언제 시작하지": "plans/마케팅.md",
    "when does the embargo lift": "plans/press.md",
}


def main():
    own = dict(list(planted()[1].items())[:20])
    with tempfile.TemporaryDirectory() as folder:
        remote = bare_repository(Path(folder, "remote.git"))
        with open_vault(home=Path(folder, "home"), remote=remote) as vault:
            vault.import_folder(Path(sys.argv[1]), apply=True)
            for path, line in own.items():
                save(vault, create(path, f"# {Path(path).stem}\n\n{line}\n"))
            found = {q: [hit.path for hit in vault.search(q).hits] for q in QUESTIONS}
    hits = [path for paths in found.values() for path in paths]
    first = sum(found[question][:1] == [path] for question, path in QUESTIONS.items())
    print(f"{sum(path not in own for path in hits)} of {len(hits)} hits are imported notes")
    print(f"{first} of {len(QUESTIONS)} answers come first")
    for question, paths in found.items():
        print(question, "".join("o" if path in own else "x" for path in paths))


if __name__ == "__main__":
    main()
