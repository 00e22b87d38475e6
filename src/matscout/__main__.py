"""`python -m matscout` is the `matscout` command."""

from matscout.cli import main

if __name__ == "__main__":
    main()
