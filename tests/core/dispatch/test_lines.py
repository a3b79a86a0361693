from oa_tui.core.git import linecount


def test_set_up_files_that_oa_lent_are_not_counted_as_the_agents_lines(wired):
    wired.oa("dispatch", "a", "--agent", "opencode", "--print")
    tree = wired.tree("a")
    assert (tree / ".opencode/plugins/oa.js").exists()
    (tree / "new").write_text("one\ntwo\n")
    assert linecount.count(wired.root, tree) == (2, 0)
    wired.git("-C", str(tree), "add", "--all")
    assert linecount.count(wired.root, tree) == (2, 0)


def test_a_file_that_is_too_large_to_draw_and_a_link_are_counted(shop):
    tree = shop.hand_in("a", large="a line\n" * 200_000, binary="\0\n" * 600_000, odd="a\rb")
    (tree / "link").symlink_to("large")
    files = {file["path"]: file["added"] for file in shop.oa("review", "a")["files"]}
    assert files == {"large": 200_000, "binary": 0, "odd": 1, "link": 1}
    assert linecount.count(shop.root, tree) == (200_002, 0)


def test_a_file_that_was_too_large_to_draw_is_counted_as_it_shrinks(shop):
    (shop.root / "large").write_text("a line\n" * 200_000)
    shop.commit()
    shop.hand_in("a", large="a line\n")
    (file,) = shop.oa("review", "a")["files"]
    assert (file["added"], file["removed"], file["hidden"]) == (0, 199_999, "huge")


def test_too_many_new_files_give_no_count_instead_of_a_low_one(shop):
    tree = shop.prepare("a")
    for number in range(2000):
        (tree / str(number)).write_text("1\n")
    assert linecount.count(shop.root, tree) == (2000, 0)
    (tree / "one more").write_text("1\n")
    assert linecount.count(shop.root, tree) is None
