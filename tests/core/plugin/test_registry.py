import sys
import textwrap
from importlib.metadata import EntryPoint, entry_points

import pytest

from pslpipe import Component, Extra, PluginError, SettingError
from pslpipe.plugin.registry import Registry

OFFER = """
@pslpipe.hookimpl
def pslpipe_{family}():
    return [pslpipe.Component({name!r}, "A test", {target!r})]
"""


@pytest.fixture
def registry_with(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def build(**sources):
        for name, source in sources.items():
            (tmp_path / f"{name}.py").write_text("import pslpipe\n" + textwrap.dedent(source))
            monkeypatch.delitem(sys.modules, name, raising=False)
        # Each reuses a built-in's entry-point name, which must displace nothing.
        return Registry(
            [*entry_points(group="pslpipe"), *(EntryPoint("searches", name, "pslpipe") for name in sources)]
        )

    return build


def test_a_component_is_imported_only_when_it_is_used(registry_with):
    searches = registry_with(acme=OFFER.format(family="searches", name="mine", target="absent:Mine")).family("searches")
    assert {"mine", "greedy"} <= set(searches.names())
    with pytest.raises(PluginError, match="'mine' cannot be imported from absent:Mine"):
        searches.create("mine")


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import not_installed", "not_installed"),
        ("@pslpipe.hookimpl\ndef pslpipe_searches(): raise RuntimeError('oops')", "oops"),
        ("@pslpipe.hookimpl\ndef pslpipe_searches(): return ['greedy']", "not a Component"),
        ("@pslpipe.hookimpl\ndef pslpipe_searches(extra): return []", "extra"),
        ("@pslpipe.hookimpl\ndef pslpipe_serches(): return []", "pslpipe_serches, which is not a hook"),
    ],
)
def test_a_broken_plugin_is_reported_and_spares_the_rest(registry_with, source, reason):
    registry = registry_with(acme=source)
    assert reason in registry.broken["acme:searches"]
    assert callable(registry.family("searches").create("greedy"))


def test_a_duplicate_name_names_both_owners(registry_with):
    searches = registry_with(acme=OFFER.format(family="searches", name="greedy", target="os:getcwd")).family("searches")
    with pytest.raises(PluginError, match="acme:searches and pslpipe:searches"):
        searches.create("greedy")
    assert callable(searches.create("lookahead"))


def test_an_unknown_name_lists_the_valid_ones(registry_with):
    with pytest.raises(SettingError, match="smooth, isotonic, sigmoid, beta"):
        registry_with().family("calibrators").create("platt")


def test_a_plugin_adds_a_family_that_another_fills(registry_with):
    host = """
    import sys

    @pslpipe.hookspec
    def pslpipe_greetings(): ...

    @pslpipe.hookimpl
    def pslpipe_addhooks(manager):
        manager.add_hookspecs(sys.modules[__name__])
    """
    registry = registry_with(a_guest=OFFER.format(family="greetings", name="hi", target="string:digits"), z_host=host)
    assert registry.family("greetings").load("hi") == "0123456789"
    assert not registry.broken


def test_a_missing_extra_says_how_to_install_it():
    component = Component("deep", "A test", "absent:Deep", Extra(("absent",), "pip install absent"))
    assert not component.available
    with pytest.raises(PluginError, match="pip install absent"):
        component.load()


def test_a_reader_that_cannot_be_imported_spares_the_others(registry_with):
    readers = registry_with(acme=OFFER.format(family="readers", name="sas", target="absent:Sas")).family("readers")
    with pytest.warns(UserWarning, match="'sas' cannot be imported"):
        assert len(readers.working()) == len(readers.names()) - 1
