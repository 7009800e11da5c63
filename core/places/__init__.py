"""Where a conversation happens, who is there, and the settings and budgets that apply."""
