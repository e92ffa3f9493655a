"""rankscope.otf2 under the name of OTF2's own package, so that scripts run unchanged."""

import sys

import rankscope.otf2

for _name, _module in list(sys.modules.items()):
    if _name.startswith("rankscope.otf2."):
        _alias = _name[len("rankscope."):]
        sys.modules[_alias] = _module
        # Scripts cut a class's name out of str(type(event)) by position.
        for _member in vars(_module).values():
            if isinstance(_member, type) and _member.__module__ == _name:
                _member.__module__ = _alias
sys.modules[__name__] = rankscope.otf2
