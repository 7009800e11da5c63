"""The turn pipeline: prompt, budget and reply clean-up."""
