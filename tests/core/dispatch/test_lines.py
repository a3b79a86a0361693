from oa_tui.core.git import linecount


def test_set_up_files_that_oa_lent_are_not_counted_as_the_agents_lines(wired):
    wired.oa("dispatch", "a", "--agent", "opencode", "--print")
    tree = wired.tree("a")
    assert (tree / ".opencode/plugins/oa.js").exists()
    (tree / "new").write_text("one\ntwo\n")
    assert linecount.count(wired.root, tree) == (2, 0)
    wired.git("-C", str(tree), "add", "--all")
    assert linecount.count(wired.root, tree) == (2, 0)
