"""A job's metadata and members, and the compact encoding of plain data."""

from __future__ import annotations

import base64
import ctypes
import io
import os
import pickle
import tarfile
import warnings
import zlib
from typing import IO, Any, NoReturn

from .. import _native

_LARGEST_PICKLE = 256 << 20
_MEMBER_SUFFIXES = {"infos": ".dat", "data": ".stream", "semidet": ".pmonsd.txt"}


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it needs {module}.{name}, and only data is read")


def _load_checked(pickled: bytes) -> Any:
    """Builds the value of a pickle that the library has found to be plain, bounded data."""
    try:
        return _DataUnpickler(io.BytesIO(pickled), encoding="latin-1").load()
    except (pickle.UnpicklingError, ValueError, TypeError, EOFError, OverflowError) as error:
        raise _native.FormatError(f"the pickle is broken: {error}") from None


def extract_pmon_infos(fname: _native.Path, only_summary: bool = False) -> dict[str, Any] | None:
    """The metadata of a .pmon.gz or .pmon.dat file, or None if it has none."""
    pickles: dict[str, bytes] = {}

    def keep(key: bytes, address: int, size: int) -> None:
        pickles[_native.text(key)] = ctypes.string_at(address, size)

    with _native.Context() as context:
        listener = context.listener(keep, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_size_t)
        context.call("rks_pmon_read_metadata", context, _native.path(fname), listener, None)
    infos = {}
    for key, pickled in pickles.items():
        try:
            if key == "perf_summary" or not only_summary:
                infos[key] = _load_checked(pickled)
        except _native.FormatError as error:
            warnings.warn(f"{os.fsdecode(fname)}: '{key}' is skipped: {error}",
                          _native.DamageWarning, 2)
    return infos or None


def extract_pmon_files(fname: _native.Path) -> dict[str, IO[Any] | None]:
    """The members of a .pmon.gz file, open for reading in place; None for one that is missing.

    'infos' is binary; 'data' and 'semidet' are text.
    """
    files: dict[str, IO[Any] | None] = dict.fromkeys(_MEMBER_SUFFIXES)
    try:
        tarball = tarfile.open(fname)
        members = [member for member in tarball if member.isfile()]
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise _native.FormatError(f"{os.fsdecode(fname)} is not a sound tarball: {error}") from None
    for role, suffix in _MEMBER_SUFFIXES.items():
        member = next((member for member in members if member.name.endswith(suffix)), None)
        raw = tarball.extractfile(member) if member else None
        is_text = role != "infos"
        files[role] = io.TextIOWrapper(raw, "utf-8", "surrogateescape") if raw and is_text else raw
    return files


def encode(data: Any, use_base64: bool = True) -> bytes:
    """Packs plain data into one compressed string, which decode() reads back."""
    packed = zlib.compress(pickle.dumps(data, protocol=1), 6)
    return b"B" + base64.b64encode(packed) if use_base64 else b"R" + packed


def decode(s: bytes | str | None) -> Any:
    """Unpacks what encode() made. A value that needs a function or class is refused."""
    if not s:
        return None
    inflater = zlib.decompressobj()
    try:
        encoded = s.encode("latin-1") if isinstance(s, str) else bytes(s)
        packed = base64.b64decode(encoded[1:]) if encoded.startswith(b"B") else encoded[1:]
        pickled = inflater.decompress(packed, _LARGEST_PICKLE)
    except (ValueError, zlib.error) as error:
        raise _native.FormatError(f"this did not come from encode(): {error}") from None
    if not inflater.eof:
        raise _native.FormatError("the encoded value is cut short, or larger than 256 MiB")
    _native.call("rks_pmon_check_pickle", pickled, ctypes.c_size_t(len(pickled)))
    return _load_checked(pickled)
