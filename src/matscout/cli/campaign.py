"""The campaign commands."""
