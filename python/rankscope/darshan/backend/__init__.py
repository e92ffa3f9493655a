"""The modules of PyDarshan's `darshan.backend`."""

from . import api_def_c, apmpi, apss, apxc, cffi_backend

__all__ = ["api_def_c", "apmpi", "apss", "apxc", "cffi_backend"]
