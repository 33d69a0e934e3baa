"""A reader of hlog files that follows format.md and shares no code with the library."""
