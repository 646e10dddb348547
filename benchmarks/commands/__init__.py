"""Times every command and each example of docs/api.md. See docs/evidence.md."""
