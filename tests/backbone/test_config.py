"""Building plugins from their specs."""

from tagscout.conf.plugin import Plugin
from tagscout.plugins.runner.threads import Threads

THREADS = "tagscout.plugins.runner.threads"


def test_a_plugin_may_hold_another():
    inner = {"_target_": f"{THREADS}.Threads", "workers": 3}
    outer = Plugin("kind", "name", {"_target_": "tagscout.core.photos.Reading", "photos": inner, "skipped": []}).build()
    assert outer.photos == Threads(3)
