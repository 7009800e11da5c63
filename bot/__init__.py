"""Everything that talks to people: the command line, the router and the platform adapters."""
