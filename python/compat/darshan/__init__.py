"""`rankscope.darshan` under PyDarshan's name.

`import darshan.report` must give the module `rankscope.darshan.report`, not a second copy of it.
Since the plots should load only when they are asked for, an import hook makes the aliases.
"""

from __future__ import annotations

import importlib
import importlib.abc
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import rankscope.darshan
from rankscope.darshan import *  # noqa: F401,F403


def _alias_loaded_modules() -> None:
    sys.modules.update({name.partition(".")[2]: module
                        for name, module in sys.modules.copy().items()
                        if name.startswith("rankscope.darshan.") and "._" not in name})


class _Aliases(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not fullname.startswith("darshan.") or "._" in fullname:
            return None
        try:
            found = importlib.util.find_spec(f"rankscope.{fullname}")
        except ModuleNotFoundError:
            return None
        return ModuleSpec(fullname, self) if found else None

    def exec_module(self, module: ModuleType) -> None:
        """An import gives whatever this leaves in sys.modules."""
        importlib.import_module(f"rankscope.{module.__name__}")
        _alias_loaded_modules()


def __getattr__(name: str) -> Any:
    return getattr(rankscope.darshan, name)


sys.meta_path.insert(0, _Aliases())
_alias_loaded_modules()
