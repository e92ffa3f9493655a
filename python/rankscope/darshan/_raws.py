"""Records that are no rows of counters, as the library packs them."""

from __future__ import annotations

import struct
from typing import Any, Iterator, NamedTuple

from numpy.typing import NDArray

from .._native import text


class Raw(NamedTuple):
    """One record. The module decides what `first` and `second` hold:

    DXT: write and read segments. HEATMAP: write and read bins. LUSTRE: components and OST ids.
    APMPI: ints and floats. APXC: ints and the router's place.
    """

    id: int
    rank: int
    first: bytes
    second: bytes
    detail: Any  # the host, or a heatmap's bin width
    is_header: bool


class Raws:
    """Many records, each taken apart only when it is asked for."""

    def __init__(self, module: str, heads: NDArray[Any], parts: NDArray[Any]) -> None:
        self._module, self.heads, self._parts = module, heads, parts

    def __len__(self) -> int:
        return len(self.heads)

    def __getitem__(self, chosen: NDArray[Any]) -> Raws:
        return Raws(self._module, self.heads[chosen], self._parts)

    def __iter__(self) -> Iterator[Raw]:
        parts = self._parts.data
        for id_, rank, is_header, first, second, third, end in self.heads.tolist():
            detail = bytes(parts[third:end])
            yield Raw(id_, rank, bytes(parts[first:second]), bytes(parts[second:third]),
                      struct.unpack("d", detail)[0] if self._module == "HEATMAP" else text(detail),
                      bool(is_header))
