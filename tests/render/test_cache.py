import bcipress
from bcipress.scaffold import new_site


def test_a_site_builds_where_its_cache_cannot_be_written(tmp_path):
    new_site(tmp_path)
    # A file in the folder's place stops the write even for the root user.
    (tmp_path / ".bcipress").touch()
    assert (bcipress.build(tmp_path, strict=True).folder / "index.html").is_file()
