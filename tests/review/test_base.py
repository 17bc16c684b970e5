import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

SPEC = """\
values: {agreed: {file: agreed.yaml}}
distributions: {holdout: {data: rows.csv}}
requirements: {accurate: accuracy >= agreed.floor, thorough: recall >= 0.8}
"""


def git(*words):
    settings = ("user.name=test", "user.email=test@example.com", "protocol.file.allow=always")
    options = [word for each in settings for word in ("-c", each)]
    return subprocess.run(["git", *options, *words], check=True, capture_output=True, text=True).stdout


def commit(folder="."):
    git("-C", folder, "add", ".")
    git("-C", folder, "commit", "-m", "step")


@pytest.fixture(autouse=True)
def repository(empty_folder, write, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    git("init", "-b", "main")
    write("specs/model ü.yaml", SPEC)
    write("specs/agreed.yaml", "floor: 0.9")
    write("specs/rows.csv", "label,prediction\n1,1\n")
    commit()


@pytest.fixture
def since(report):
    def compare(*paths, base="HEAD"):
        code, found = report("diff", "--base", base, *paths)
        errors = [each["code"] for each in found["diagnostics"] if each["level"] == "error"]
        return code, errors or [(each["subject"], each["effect"]) for each in found["changes"]]

    return compare


def test_tracked_rows_are_evidence(write, since):
    write("specs/rows.csv", "label,prediction\n1,0\n")
    assert since() == (0, [("holdout", "evidence")])


def test_joined_rows_are_evidence_too(write, since):
    write("specs/model ü.yaml", SPEC.replace("rows.csv", "rows.csv, join: {truth: {data: labels, on: id}}"))
    write("specs/labels/a.csv", "id,y\n1,1\n")
    write("specs/labels/b.csv", "id,y\n2,1\n")
    commit()
    write("specs/labels/a.csv", "id,y\n1,0\n")
    assert since() == (0, [("holdout", "evidence")])
    assert since("--strict")[0] == 1
    commit()
    Path("specs/labels/b.csv").unlink()
    assert since() == (1, [("holdout", "unclear")])


@pytest.mark.parametrize("data", ["rows/a.csv", "rows/*.csv", "rows"])
@pytest.mark.parametrize("moved", ["link", "spec", "policy"])
def test_a_path_that_leads_to_other_rows_is_evidence(write, since, moved, data):
    text = f"distributions: {{live: {{data: {data}}}}}\nrequirements: [E(x) > 1]\n"

    def lead_to(folder):
        if moved == "link":
            Path("specs/rows").unlink(missing_ok=True)
            Path("specs/rows").symlink_to(f"{folder}/rows")
            write("specs/gate.yaml", text)
        elif moved == "spec":
            Path("specs/old/gate.yaml").unlink(missing_ok=True)
            write(f"specs/{folder}/gate.yaml", text)
        else:
            write("specs/gate.yaml", f"include: {{p: {folder}/policy.yaml}}")

    for x, folder in enumerate(("old", "new")):
        write(f"specs/{folder}/rows/a.csv", f"x\n{x}\n")
        write(f"specs/{folder}/policy.yaml", "policy: {}\n" + text)
    lead_to("old")
    commit()
    assert since("--strict") == (0, [])
    lead_to("new")
    assert since("--strict") == (1, [("p/live" if moved == "policy" else "live", "evidence")])


def test_an_untracked_link_to_data_is_no_change(write, since):
    write("specs/model ü.yaml", SPEC.replace("rows.csv", "run/rows.csv"))
    commit()
    write("output/rows.csv", "label,prediction\n1,1\n")
    Path("specs/run").symlink_to("../output")
    assert since("--strict") == (0, [])


def test_a_values_file_is_read_from_the_revision(write, since, monkeypatch):
    write("specs/agreed.yaml", "floor: 0.8")
    assert since() == (1, [("agreed.floor", "weaker")])
    commit()
    assert since() == (0, [])
    monkeypatch.chdir("specs")
    for path in (".", "model ü.yaml", "../specs", str(Path.cwd())):
        assert since(path, base="HEAD~") == (1, [("agreed.floor", "weaker")])


def test_a_values_file_that_comes_or_goes(write, since):
    Path("specs/agreed.yaml").unlink()
    assert since() == (1, [("agreed", "unclear")])
    commit()
    write("specs/agreed.yaml", "floor: 0.1")
    assert since() == (0, [])  # as if a run had made it
    git("add", ".")
    assert since() == (1, [("agreed", "unclear")])


def test_added_and_deleted_specs(write, since):
    write("safetyspec.yaml", "distributions: {coin: {pmf: {heads: 1}}}\nrequirements: [P(heads) > 0.5]")
    assert since() == (0, [("safetyspec.yaml", "stronger")])
    shutil.rmtree("specs")
    assert since() == (1, [("safetyspec.yaml", "stronger"), ("specs/model ü.yaml", "weaker")])
    assert since("specs/model ü.yaml") == (1, [("specs/model ü.yaml", "weaker")])


@pytest.mark.parametrize("paths", [(), ("specs/renamed.yml",)])
def test_a_renamed_spec_is_compared_with_its_old_self(write, since, paths):
    Path("specs/model ü.yaml").rename("specs/renamed.yml")
    assert since(*paths) == (0, [])
    write("specs/renamed.yml", SPEC.replace("0.8", "0.7"))
    assert since(*paths) == (1, [("thorough", "weaker")])


def test_a_spec_moved_out_of_reach_is_deleted(since):
    Path("specs").rename("attic")
    assert since() == (1, [("specs/model ü.yaml", "weaker")])


def test_links_are_followed_as_they_were(write, since):
    Path("specs").rename("strict")
    write("lax/model ü.yaml", SPEC)
    write("lax/agreed.yaml", "floor: 0.5")
    Path("specs").symlink_to("strict")
    commit()
    Path("specs").unlink()
    Path("specs").symlink_to("lax")
    assert since() == (1, [("agreed.floor", "weaker"), ("holdout", "evidence")])


@pytest.mark.parametrize("way", ["{root}/strict", "../{root.name}/strict"])
def test_a_spec_behind_a_link_that_leaves_and_comes_back_is_not_new(write, since, way):
    Path("specs").rename("strict")
    Path("specs").symlink_to(way.format(root=Path.cwd()))
    commit()
    write("strict/model ü.yaml", SPEC.replace("0.8", "0.7"))
    assert since() == (1, [("thorough", "weaker")])


@pytest.mark.parametrize("lost", ["specs", "specs/model ü.yaml", "specs/agreed.yaml"])
@pytest.mark.parametrize("paths", [(), ("specs/model ü.yaml",)])
def test_what_git_cannot_read_does_not_pass_as_new(since, lost, paths):
    name = subprocess.check_output(["git", "rev-parse", f"HEAD:{lost}"], text=True).strip()
    Path(".git/objects", name[:2], name[2:]).unlink()
    assert since(*paths) == (2, ["git-failed"])


def test_a_name_with_a_line_break(write, since):
    write("two\nlines.yaml", SPEC)
    commit()
    write("two\nlines.yaml", SPEC.replace("0.8", "0.7"))
    assert since("two\nlines.yaml") == (1, [("thorough", "weaker")])


def test_bad_input(write, since):
    assert since(base="nowhere") == (2, ["unknown-revision"])
    assert since(base="^HEAD") == (2, ["unknown-revision"])
    assert since(base="") == (2, ["unknown-revision"])
    assert since("specs", "typo.yaml") == (2, ["missing-file"])
    write("specs/model ü.yaml", SPEC.replace("0.8", "8"))
    commit()
    write("specs/model ü.yaml", SPEC)
    assert since() == (2, ["out-of-range"])
    Path(".git").rename("no-git")
    assert since() == (2, ["no-repository"])


LOOSER_FLOOR = (1, [("agreed.floor", "weaker")])


def test_only_what_the_branch_changed_counts(write, since):
    git("branch", "topic")
    write("specs/agreed.yaml", "floor: 0.95")
    commit()
    git("switch", "topic")
    write("notes.txt", "unrelated")
    commit()
    assert since(base="main") == (0, [])
    git("merge", "--no-commit", "main")
    write("specs/agreed.yaml", "floor: 0.9")
    assert since(base="main") == LOOSER_FLOOR


def test_with_no_merge_base_the_revision_itself_is_compared(write, since):
    git("checkout", "--orphan", "topic")
    write("specs/agreed.yaml", "floor: 0.8")
    commit()
    assert since(base="main") == LOOSER_FLOOR


def test_the_same_files_are_specs_on_both_sides(write, since):
    write("specs/other.json", '{"values": {"x": 1}, "requirements": ["x >= 0.9"]}')
    write("specs/package.json", '{"private": true}')
    write("specs/agreed.yaml", "version: 2\nfloor: 0.9")
    commit()
    assert since() == (0, [])
    write("specs/other.json", '{"values": {"x": 1}, "requirements": ["x >= 0.8"]}')
    assert since() == (1, [("x >= 0.8", "weaker")])


def test_a_path_that_climbs_out_of_a_linked_folder(write, since):
    write("teams/risk/model.yaml", SPEC.replace("agreed.yaml", "../agreed.yaml"))
    write("teams/agreed.yaml", "floor: 0.9")
    Path("specs/risk").symlink_to("../teams/risk")
    commit()
    write("teams/agreed.yaml", "floor: 0.8")
    assert since() == since("specs/risk") == LOOSER_FLOOR


def test_a_second_way_to_a_spec_and_a_loop_are_no_change(since):
    Path("specs/team").mkdir()
    git("mv", "specs/model ü.yaml", "specs/agreed.yaml", "specs/team")
    Path("specs/alias").symlink_to("team")
    Path("specs/team/up").symlink_to("..")
    commit()
    assert since() == (0, [])


def test_a_linked_folder_outside_the_repository(since, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "model.yaml").write_text(SPEC)
    Path("specs/shared").symlink_to(outside)
    commit()
    assert since() == (2, ["no-repository"])
    Path("specs/shared").unlink()
    assert since() == (2, ["git-failed"])


@pytest.fixture
def submodule(write, tmp_path_factory):
    origin = tmp_path_factory.mktemp("policy")
    git("init", str(origin))
    write(origin / "policy.yaml", SPEC)
    write(origin / "agreed.yaml", "floor: 0.9")
    commit(origin)
    git("submodule", "add", "--name", "rules.v1", str(origin), "specs/policy")
    commit()
    return "specs/policy"


def test_a_bumped_submodule(write, since, submodule, monkeypatch):
    write("safetyspec.yaml", SPEC.replace("agreed.yaml", f"{submodule}/agreed.yaml"))
    commit()
    assert since() == (0, [])
    write(f"{submodule}/agreed.yaml", "floor: 0.8")
    commit(submodule)
    commit()
    monkeypatch.setenv("GIT_DIR", str(Path(".git").absolute()))  # as in a hook
    assert since("safetyspec.yaml", base="HEAD~") == since(submodule, base="main~") == LOOSER_FLOOR


def test_a_removed_submodule(since, submodule):
    git("rm", submodule)
    assert since() == (1, [(f"{submodule}/policy.yaml", "weaker")])
    shutil.rmtree(".git/modules")
    assert since() == (2, ["git-failed"])


def test_a_submodule_that_is_not_checked_out(since, submodule):
    git("submodule", "deinit", submodule)
    shutil.rmtree(".git/modules")
    assert since() == (0, [])
    git("update-index", "--cacheinfo", f"160000,{git('rev-parse', 'HEAD').strip()},{submodule}")
    assert since() == (2, ["git-failed"])


def test_a_clone_inside_the_repository_is_no_submodule(write, since):
    git("init", "specs/vendor")
    write("specs/vendor/model.yaml", SPEC)
    assert since() == (2, ["no-repository"])


def test_a_partial_clone_fetches_nothing(write, since, tmp_path_factory, monkeypatch):
    write("specs/agreed.yaml", "floor: 0.8")
    commit()
    git("config", "uploadpack.allowFilter", "true")
    clone = tmp_path_factory.mktemp("clone")
    git("clone", "--filter=blob:none", Path.cwd().as_uri(), str(clone))
    monkeypatch.chdir(clone)
    packs = set(Path(".git/objects/pack").iterdir())
    assert since(base="HEAD~") == (2, ["git-failed"])
    assert set(Path(".git/objects/pack").iterdir()) == packs
    git("show", "HEAD~:specs/agreed.yaml")
    assert since(base="HEAD~") == LOOSER_FLOOR


def test_a_file_under_a_filter_is_read_as_it_was_checked_out(write, since):
    for direction in ("clean", "smudge"):
        git("config", f"filter.rot13.{direction}", "tr a-z n-za-m")
    write(".gitattributes", "*.yaml filter=rot13")
    git("add", "--renormalize", ".")
    commit()
    assert git("show", "HEAD:specs/agreed.yaml") == "sybbe: 0.9"
    write("specs/agreed.yaml", "floor: 0.8")
    assert since() == LOOSER_FLOOR


def test_an_lfs_file_comes_from_the_local_store_or_not_at_all(write, since):
    digest = hashlib.sha256(b"floor: 0.9").hexdigest()
    write("specs/agreed.yaml", f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 10\n")
    commit()
    write("specs/agreed.yaml", "floor: 0.8")
    assert since() == (2, ["git-failed"])
    write(f".git/lfs/objects/{digest[:2]}/{digest[2:4]}/{digest}", "floor: 0.9")
    assert since() == LOOSER_FLOOR
