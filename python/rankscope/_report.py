"""What `rankscope report` and `rankscope diff` say, for programs and notebooks."""

from __future__ import annotations

import ctypes
import html
import json
from typing import TYPE_CHECKING, Any, Iterator, Mapping, Sequence

from . import _native
from ._handles import Handle, tables

if TYPE_CHECKING:
    import pandas

# These keys hold what the page is drawn from.
_FOR_PEOPLE = ("headline", "sections")


def _lists(node: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    """Each list that is reached through objects alone, with its dotted name."""
    for key, value in node.items():
        if isinstance(value, list):
            yield prefix + key, value
        elif isinstance(value, dict):
            yield from _lists(value, f"{prefix}{key}.")


class Report(Mapping[str, Any]):
    """A result, indexed by the keys of its JSON. print() gives its text, a notebook its page."""

    def __init__(self, data: dict[str, Any], text: str, page: str) -> None:
        self._data = data
        self._text = text
        self.html = page

    def __getitem__(self, key: str) -> Any:
        return self._data[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._data)

    def __len__(self) -> int:
        return len(self._data)

    @property
    def tables(self) -> list[str]:
        """The names of the lists, as table() takes them."""
        return [name for name, _ in _lists(self._data) if name not in _FOR_PEOPLE]

    def table(self, name: str) -> pandas.DataFrame:
        """A list or an object of the JSON as a DataFrame.

        Dots lead to nested ones, as in "matrix.cells", and name the columns that come from nested
        objects, as in "moment.rank". An object of lists, such as "by_rank", gives a column for each
        key, and any other object a row for each key.
        """
        import pandas
        found: Any = self._data
        for key in name.split("."):
            found = found.get(key) if isinstance(found, dict) else None
        if isinstance(found, dict) and _are_columns(list(found.values())):
            return pandas.DataFrame(found)
        if isinstance(found, dict):
            return _frame(list(found.values()), name).set_axis(pandas.Index(list(found)), axis=0)
        if isinstance(found, list):
            return _frame(found, name)
        raise KeyError(f"this report has no table {name!r}; it has {', '.join(self.tables)}")

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<Report of {self.get('title')!r}: {len(self['findings'])} findings>"

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and the notebook's apart.
        return (f'<iframe srcdoc="{html.escape(self.html)}" title="rankscope report" '
                'sandbox="allow-scripts" style="width:100%;height:720px;border:0"></iframe>')


def _are_columns(values: list[Any]) -> bool:
    return all(isinstance(value, list) and len(value) == len(values[0]) for value in values)


def _frame(rows: list[Any], name: str) -> pandas.DataFrame:
    import pandas
    if all(isinstance(row, dict) for row in rows):
        return pandas.json_normalize(rows)
    if all(isinstance(row, list) for row in rows):
        return pandas.DataFrame(rows)
    return pandas.DataFrame({name.rpartition(".")[2]: rows})


def _describe(function: str, inputs: Sequence[_native.Paths], options: dict[str, Any]) -> Report:
    names = _native.paths(inputs)
    result = Handle("rks_report_close")
    with _native.Context(_native.keywords(options)) as context:
        context.run(function, context, names, ctypes.c_size_t(len(names)), result.out)
        forms = tables(context, "rks_report_forms", result)["report"]
        result.close()
    data, text, page = (str(forms[form], errors="replace") for form in ("json", "text", "html"))
    return Report(json.loads(data), text, page)


def report(*inputs: _native.Paths, **options: Any) -> Report:
    """Says what cost the time in one run: a trace, a recording, a Darshan log or a PerfMon file.

    The options are those of `rankscope report`, with underscores: `begin="2s"`, `ranks=range(16)`,
    `raw_clocks=True`. A damaged input gives what can be read, with a DamageWarning.
    """
    if not any(inputs) and not (options.get("job") or options.get("last")):
        raise _native.UsageError("name an input")
    return _describe("rks_explain", inputs, options)


def diff(*runs: _native.Paths, **options: Any) -> Report:
    """Says what changed from the first run to the last. The options are those of `rankscope diff`.
    """
    return _describe("rks_diff", runs, options)
