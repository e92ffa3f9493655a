"""The tables of PyDarshan's `darshan.lib`."""
