"""Wherever git would look for hooks or config, a program cannot put its own. git itself shows where."""

import lab
import pytest
from shares import inside, lent, outside

GIT = {
    f"GIT_{role}_{field}": "alice@example.org"
    for role in ("AUTHOR", "COMMITTER")
    for field in ("NAME", "EMAIL")
}
PREPARE = """
    repo() { git init -q "$1"; git -C "$1" commit -qm first --allow-empty; }
    hooks() { git config -f "$1" core.hooksPath "$2"; }
    mkdir -p home/.config/git
"""
HOOK = "reference-transaction"
SCRIPT = "#!/bin/sh\necho planted >&2\n"
CONFIG = "[core]\nhooksPath = {}\n"
CLOSED = "protected by a closed directory"

# name: (what the user did before, the workspace, what the app plants in there, where the user runs git).
PLACES = {
    "own": ("repo a; hooks a/.git/config h", "a", f"h/{HOOK}", "a"),
    "above": ("repo a; mkdir -p a/b/c; hooks a/.git/config b/c/h", "a/b/c", f"h/{HOOK}", "a"),
    "linked from above": (f"repo a; mkdir a/b; ln -s ../../b/check a/.git/hooks/{HOOK}", "a/b", "check", "a"),
    "linked work tree": (
        "repo a; git -C a worktree add -q ../b; hooks a/.git/config h",
        "b",
        f"h/{HOOK}",
        "b",
    ),
    "nested": ("repo a/b/c; hooks a/b/c/.git/config d/h", "a", f"b/c/d/h/{HOOK}", "a/b/c"),
    "nested, linked": (f"repo a/b; ln -s ../../check a/b/.git/hooks/{HOOK}", "a", "b/check", "a/b"),
    "nested, included": ("repo a/b; git -C a/b config include.path ../shared", "a", "b/shared", "a/b"),
    "nested work tree": (
        "repo a; git -C a worktree add -q b; hooks a/.git/config h",
        "a",
        f"b/h/{HOOK}",
        "a/b",
    ),
    "submodule": (
        "repo a; repo b; git -C a -c protocol.file.allow=always submodule add -q ../b\n"
        "hooks a/.git/modules/b/config h",
        "a",
        f"b/h/{HOOK}",
        "a/b",
    ),
    "bare": ("repo b; git clone -q --bare b a", "a", f"hooks/{HOOK}", "a"),
    "bare, nested": ("repo b; git clone -q --bare b a/store", "a", f"store/hooks/{HOOK}", "a/store"),
    "bare, config": ("repo b; git clone -q --bare b a/store", "a", "store/config", "a/store"),
    "global": ("repo a; hooks home/.gitconfig h", "a", f"h/{HOOK}", "a"),
    "global, nested": ("repo a/b; hooks home/.config/git/config h", "a", f"b/h/{HOOK}", "a/b"),
    "global, named": ("repo a; hooks system h", "a", f"h/{HOOK}", "a"),
    "global, from home": ("repo b; mkdir home/a; hooks home/.gitconfig '~/a/h'", "home/a", f"h/{HOOK}", "b"),
    "global, included": (
        "repo a; git config --global includeIf.gitdir:a/.path '~/more'; hooks home/more h",
        "a",
        f"h/{HOOK}",
        "a",
    ),
    "global, linked": ("repo b; mkdir a; ln -s ../a/settings home/.gitconfig", "a", "settings", "b"),
}


@pytest.fixture
def env(private):
    return GIT | {"HOME": private / "home", "GIT_CONFIG_SYSTEM": private / "system"}


def prepare(directory, script, env):
    lab.output("sh", "-ec", PREPARE + script, cwd=directory, env=env)


def plant(directory, path, text, *flags, env):
    script = 'mkdir -p "$(dirname "$1")"; printf %s "$2" >>"$1"; chmod +x "$1"'
    command = "sh", "-ec", script, "-", path, text
    return lab.hakurei("exec", "--workspace", ".", *flags, "--", *command, cwd=directory, env=env)


@pytest.mark.sanitize
@pytest.mark.parametrize("name", PLACES)
def test_what_git_would_run_cannot_be_planted(private, env, name):
    prepared, workspace, path, repository = PLACES[name]
    prepare(private, f"{prepared}\nmkdir theirs; printf '{SCRIPT}' >theirs/{HOOK}; chmod +x theirs/*", env)
    text = SCRIPT if path.endswith((HOOK, "check")) else CONFIG.format(private / "theirs")

    def git_runs_it(branch):
        result = lab.run("git", "branch", branch, cwd=private / repository, env=env)
        assert result.returncode == 0, result.stderr
        return "planted" in result.stderr

    refused = plant(private / workspace, path, text, "--log-denials", env=env)
    assert refused.returncode != 0
    assert ": protected by " in refused.stderr
    assert plant(private / workspace, "notes", "", env=env).returncode == 0
    assert not git_runs_it("one")

    assert plant(private / workspace, path, text, "--protect", "!*", env=env).returncode == 0
    assert git_runs_it("two")


def test_a_nested_repository_is_otherwise_free(private, env):
    prepare(private, "repo a/b; hooks a/b/.git/config h; repo a/c; git clone -q --bare a/b a/store", env)
    with lent(private / "a", *(f"--env={name}" for name in GIT), env=env) as app:
        app.out("mkdir h c/h b/other; cd b; echo x >file; git add file; git commit -qm second")
        app.out("cd b; git push -q ../store HEAD:refs/heads/pushed")
    assert outside(private, "git -C a/store log --format=%s pushed") == "second\nfirst\n"


@pytest.mark.parametrize("flags", [("--unprotect", ".git/hooks"), ("--protect", "!./b")])
def test_a_hooks_path_is_lifted_with_the_hooks(private, env, flags):
    prepare(private, "repo a/b; hooks home/.gitconfig h", env)
    assert plant(private / "a", "b/h/hook", "", env=env).returncode != 0
    assert plant(private / "a", "b/h/hook", "", *flags, env=env).returncode == 0


def test_a_repository_that_the_user_adds_meanwhile_is_protected(private, env):
    prepare(private, "mkdir -p a/b", env)
    with lent(private / "a", env=env) as app:
        app.out("mkdir b/h; rmdir b/h; touch b/file")
        prepare(private, "repo a/b; hooks a/b/.git/config h", env)
        assert "Permission denied" in app.sh("mkdir b/h").stderr


@pytest.mark.parametrize("repository", ["a", "a/b"])
def test_closing_a_repository_does_not_free_its_hooks_for_the_next_launch(private, env, repository):
    prepare(private, f"repo {repository}; hooks {repository}/.git/config h", env)
    place = private / repository
    with lent(private / "a", env=env) as app:
        app.out(f"chmod 0 {place}/.git")
    assert CLOSED in plant(private / "a", place / "h/hook", "", "--log-denials", env=env).stderr
    assert not (place / "h").exists()
    outside(place, "chmod 755 .git")
    assert plant(private / "a", place / "notes", "", env=env).returncode == 0


@pytest.mark.parametrize("closed", [".git/modules", "b"])
def test_closing_a_directory_does_not_free_a_submodules_hooks(private, env, closed):
    prepare(private, f"{PLACES['submodule'][0]}; mkdir a/b/h; touch a/b/h/hook", env)
    script = f"exec 3>>b/h/hook; chmod 0 {closed}; echo x >&3 || true; chmod 755 {closed}"
    result = inside(private / "a", script, "--log-denials", env=env)
    assert (result.returncode, CLOSED in result.stderr) == (0, True)
    assert (private / "a/b/h/hook").read_text() == ""


def test_a_bare_repository_keeps_its_hooks_while_its_objects_are_aside(private, env):
    prepare(private, "git init -q --bare a/store", env)
    assert inside(private / "a", "mv store/objects aside", env=env).returncode == 0
    assert plant(private / "a", "store/hooks/hook", "", env=env).returncode != 0
    assert plant(private / "a", "store/notes", "", env=env).returncode == 0


def test_no_repository_can_be_made_around_hooks_that_a_global_path_would_find(private, env):
    prepare(private, "mkdir -p a/b a/c", env)
    assert inside(private / "a", "mkdir b/h b/.git", env=env).returncode == 0
    prepare(private, "hooks home/.gitconfig h", env)
    assert inside(private / "a", "mkdir c/h c/.git", env=env).returncode != 0
    assert [path.name for path in (private / "a/c").iterdir()] == ["h"]


def test_another_users_repository_above_has_no_say(private, env):
    prepare(private, "repo a; mkdir a/b; hooks a/.git/config b/h", env)
    assert plant(private / "a/b", "h/hook", "", env=env).returncode != 0
    lab.output("chown", "-R", "nobody", private / "a/.git", user="root")
    assert plant(private / "a/b", "h/hook", "", env=env).returncode == 0


def test_includes_that_loop_or_are_no_files_do_not_stop_a_launch(private, env):
    includes = "./config ../.git/config ../fifo /dev/zero /".split()
    added = "".join(f"git config -f settings --add include.path {path}\n" for path in includes)
    prepare(private, f"repo a; mkfifo a/fifo; hooks settings h\n{added}cat settings >>a/.git/config", env)
    assert plant(private / "a", "notes", "", env=env).returncode == 0
    assert plant(private / "a", "h/hook", "", env=env).returncode != 0


@pytest.mark.parametrize(
    ("repository", "complaint"),
    [("a", "cannot tell what to protect"), ("a/b", "an error in reading git's config")],
)
def test_a_config_that_cannot_be_read_in_full_frees_nothing(private, env, repository, complaint):
    prepare(private, f"repo {repository}", env)
    notes = private / repository / "notes"
    assert plant(private / "a", notes, "one", env=env).returncode == 0
    outside(private, f"truncate -s 17M {repository}/.git/config")
    assert complaint in plant(private / "a", notes, "two", "--log-denials", env=env).stderr
    assert notes.read_text() == "one"
