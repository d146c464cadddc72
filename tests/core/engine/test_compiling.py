from pslpipe import kernel

ONE_KERNEL = "from pslpipe.engine.cuts import shortest_decimal; print(shortest_decimal(1.1, 2.9))"


def test_compiling_is_announced_once_and_then_cached(program, tmp_path):
    first, second = (program("-c", ONE_KERNEL, NUMBA_CACHE_DIR=tmp_path) for _ in range(2))
    assert first.stdout == second.stdout == "2.0\n"
    assert first.stderr.count("compiling") == 1
    assert not second.stderr


def test_a_kernel_works_where_no_cache_can_be_written(monkeypatch):
    def refuse(self):
        raise PermissionError

    monkeypatch.setattr("numba.core.caching._CacheLocator.ensure_cache_path", refuse)

    @kernel
    def double(x):
        return 2 * x

    assert double(2) == 4
    assert double.stats.cache_path is None
