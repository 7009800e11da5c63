"""Downloads pretrained models, and runs the small ones that chat, see and hear."""
