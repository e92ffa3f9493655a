"""The types of PyDarshan's `darshan.datatypes`."""
