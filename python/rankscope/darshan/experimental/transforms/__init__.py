"""Pictures of single records."""
