"""Which commands a rule by prefix covers, and what real shells make of those."""

import re
import shlex
import shutil
import subprocess
from collections import Counter
from itertools import product

import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from oa_tui.core.answering import prefixes

SHELLS = list(filter(None, map(shutil.which, ("sh", "bash", "zsh"))))


@pytest.fixture
def top(tmp_path):
    (folder := tmp_path / "worktree").mkdir()
    (folder / "src").mkdir()
    (folder / "out").symlink_to(tmp_path)
    return folder


@pytest.mark.parametrize(
    ("command", "prefix"),
    [
        ("git status", "git status"),
        ("git diff --stat main..HEAD -- src/a.py", "git diff"),
        ("git log -5 --oneline", "git log"),
        ('git commit -m "Fix the cart: round - then add"', "git commit"),
        ("go test -run TestCart ./...", "go test"),
        ("npm run test:unit -- src", "npm run test:unit"),
        ("oa close oa-1 --reason 'Did it'", "oa close"),
    ],
)
def test_a_subcommand_with_plain_arguments_has_a_prefix(top, command, prefix):
    assert prefixes.prefix_of(command, top, top) == prefix


_WOULD_ALLOW_ANYTHING = (
    "sh test|bash -c ls|python manage|node test|env git status|xargs git add|sudo git status"
    "|timeout 5 git status|uv run pytest|npx jest|npm exec jest|npm run|npm run --silent x"
    "|npm install evil|cargo run|git config alias.x y|git bisect run x|git rebase main|git|pytest"
    "|rm build|make test|./git status|'git' status|A=1 git status"
)
_LEAD_ELSEWHERE = (
    "git -C src status|git status -C src|npm test --prefix src|npm test --prefix=src"
    "|npm test '--prefix' src|npm test -w web|go test -C src|go test -exec x|git diff --output x"
    "|cargo test --manifest-path src/Cargo.toml|git add ..|git add src/../../x|git add src/../x"
    "|git add /etc|git add '/etc'|git add out|git add out/x|git show HEAD:../x|git add ~"
    "|git add a,/etc|git add :/|git add .oa-worktrees/b|go test https://example.invalid/x"
    "|npm test 'a --prefix'|ruff check @options|cargo test +nightly|npm test A=1"
)


@pytest.mark.parametrize("commands", [_WOULD_ALLOW_ANYTHING, _LEAD_ELSEWHERE], ids=["any", "out"])
def test_these_have_no_prefix(top, commands):
    assert [each for each in commands.split("|") if prefixes.prefix_of(each, top, top)] == []


_PLAIN = st.sampled_from(["a", "src", "src/a.py", ".", "-A", "-v", "--", "other", "a,b", "'a b'"])
_FORMS = (
    *("{};{}", "{} ; {}", "{}&&{}", "{} || {}", "{}|{}", "{} |& {}", "{}&{}", "{}\n{}", "{}\r{}"),
    *("{}>{}", "{} >> {}", "{}<{}", "{}<>{}", "{} 2>{}", "{} &>{}", "{} >|{}", "{} <<<{}"),
    *("{}$({})", "{}`{}`", "{}<({})", "{} =({})", "{}${{{}}}", "{}${{X:={}}}", "{}$(({}))"),
    *("{}${}", "{}*{}", "{}?{}", "{}[{}]", "{}{{{},b}}", "{} ~{}", "{} ={}", "{}={}", "{}!{}"),
    *("{}(e:{}:)", "{} #{}", "{}\\{}", "{}\\\n{}", "{}\t{}", "{}'{}", '{}"{}', "{} $'{}'"),
)
"""Each joins two parts with an operator, a redirection, a substitution or an expansion."""
_PARTS = st.recursive(
    st.sampled_from(["other", "a"]),
    lambda part: st.one_of(
        st.builds(str.format, st.sampled_from(_FORMS), part, part),
        st.builds(str.format, st.sampled_from(["'{}'", '"{}"']), part),
    ),
    max_leaves=3,
)
_TRICKY = st.one_of(
    st.builds(str.format, st.sampled_from(_FORMS), st.just("a"), _PARTS),
    _PARTS,
    st.text(st.characters(min_codepoint=1, max_codepoint=126, exclude_characters="/~"), max_size=4),
)
_COMMANDS = st.builds(
    lambda lead, before, tricky, after: " ".join([f"{lead}git add", *before, *tricky, *after]),
    st.sampled_from([""] * 12 + ["X=1 ", "other; ", "! ", ">a "]),
    st.lists(_PLAIN, max_size=3),
    st.lists(_TRICKY, max_size=1),
    st.lists(_PLAIN, max_size=1),
)


def run_those_allowed(folder, examples):
    """Fails unless each allowed command runs git alone, with its very words, and writes nothing.

    Only the stand-ins are on the PATH, and the shells' home is the folder that they run in. Each
    form of the grammar is tried once by itself, and then in random commands.
    """
    work, programs, log = folder / "work", folder / "programs", folder / "log"
    (work / "src").mkdir(parents=True)
    (work / "ab").touch()  # For a glob to match.
    programs.mkdir()
    for name in ("git", "other", "a"):
        record = f'printf \'%s\\0\' {name} "$@" "${{X-}}" >> {shlex.quote(str(log))}'
        (programs / name).write_text(f"#!/bin/sh\n{record}\n")
        (programs / name).chmod(0o755)
    files, counts = {path: path.stat().st_mtime_ns for path in work.rglob("*")}, Counter()

    @settings(
        max_examples=examples,
        deadline=None,
        derandomize=True,
        database=None,
        phases=[Phase.explicit, Phase.generate],
        report_multiple_bugs=False,
    )
    @given(_COMMANDS)
    def check(command):
        is_allowed = prefixes.prefix_of(command, work, work) == "git add"
        counts[is_allowed] += 1
        for shell in SHELLS if is_allowed else ():
            log.write_text("")
            variables = {"PATH": str(programs), "HOME": str(work)}
            done = subprocess.run(
                [shell, "-c", command], cwd=work, env=variables, input=b"", capture_output=True
            )
            words = [word.strip("'\"") for word in re.findall("'.*?'|\".*?\"|[^ ]+", command)]
            assert log.read_text().split("\0") == [*words, "", ""], (shell, command)
            assert (done.returncode, done.stdout, done.stderr) == (0, b"", b""), (shell, command)
            assert {path: path.stat().st_mtime_ns for path in work.rglob("*")} == files

    for form, quoted in product(_FORMS, ("{}", "'{}'", '"{}"')):
        check = example(f"git add {quoted.format(form.format('a', 'other'))}")(check)
    check()
    return counts[True] / counts.total()


def test_a_shell_runs_only_the_allowed_program_and_writes_nothing(tmp_path):
    assert 0.2 < run_those_allowed(tmp_path, 1000) < 0.8


@pytest.mark.parametrize("characters", [";", "&", "|", ">", "<", "`", "$", "*", "\n", "{}", "\\\\"])
def test_that_check_fails_if_a_word_may_hold_more(tmp_path, monkeypatch, characters):
    weaker = prefixes._WORD.replace("[A-Z", f"[{characters}A-Z")
    monkeypatch.setattr(prefixes, "_WORD", weaker)
    with pytest.raises(AssertionError):
        run_those_allowed(tmp_path, 1000)
