"""`python -m funcform` is the `funcform` command."""

from funcform.cli import main

if __name__ == "__main__":
    main()
