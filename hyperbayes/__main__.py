"""`python -m hyperbayes`."""

from hyperbayes.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
