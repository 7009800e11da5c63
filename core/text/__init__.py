"""Working with text in any script: decoding, cutting, HTML, words and translatable messages."""
