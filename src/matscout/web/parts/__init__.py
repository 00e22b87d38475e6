"""The cards and dialogs that pages are put together from."""
