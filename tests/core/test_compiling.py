from pslpipe import kernel


def test_compiling_is_announced_once_and_the_cached_code_gives_the_same_digits(program, tmp_path):
    first, second = (program("run", "--json", "--folds", 0, NUMBA_CACHE_DIR=tmp_path) for _ in range(2))
    assert first.stdout == second.stdout
    assert first.stderr.count("compiling") == 1
    assert "compiling" not in second.stderr


def test_a_kernel_works_where_no_cache_can_be_written(monkeypatch):
    def refuse(self):
        raise PermissionError

    monkeypatch.setattr("numba.core.caching._CacheLocator.ensure_cache_path", refuse)

    @kernel
    def double(x):
        return 2 * x

    assert double(2) == 4
    assert double.stats.cache_path is None
