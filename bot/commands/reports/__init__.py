"""Commands that ask for personality reports and schedule them."""
