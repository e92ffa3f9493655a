"""rankscope.otf2 under the name of OTF2's own package, so that scripts run unchanged."""

import sys

import rankscope.otf2

for _name, _module in list(sys.modules.items()):
    if _name.startswith("rankscope.otf2."):
        sys.modules[_name[len("rankscope."):]] = _module
sys.modules[__name__] = rankscope.otf2
